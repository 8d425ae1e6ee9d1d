"""Scores paint, pan, repet-sim and 2dft. A gain is a stem's SI-SDR less the mixture's, in decibels.

The corpus needs multitrack/, solo/ and long/.
"""

import librosa
import numpy as np

import workbench
from tests.benchmarks.harness import main, print_table, race, size, some, with_mean
from tests.benchmarks.material import RATE, corpus, load, shifted, song, songs_with
from tests.methods.made_for import as_loud_as, gain_db, harmonic_stroke, loop_and_voice, mono, panned_apart
from tests.support import recipe, stems_of
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.paint.method import Paint
from workbench.methods.pan.method import THIRDS, Pan
from workbench.methods.repetition.repet_sim import RepetSim
from workbench.methods.repetition.two_dft import TwoDft

# Backing, seconds of it that are looped, and lead. The defaults were chosen with the first eight in view.
LOOPS = (
    ("solo/drum_and_bass", 2.03, "solo/singing_vocadito"),
    ("multitrack/fof_feelings/backing", 3.9, "solo/speech_f"),
    ("solo/string_orchestra", 1.3, "solo/speech_m1"),
    ("multitrack/fof_chaos_god/backing", 1.71, "solo/sax"),
    ("long/vibe_ace", 1.85, "solo/speech_m2"),
    ("multitrack/musicdelta_reggae/other", 2.4, "multitrack/musicdelta_beatles_mono/vocals"),
    ("multitrack/cc0_francium/drums", 2.0, "multitrack/musicdelta_country1_mono/vocals"),
    ("solo/piano", 1.5, "multitrack/musicdelta_rockabilly_mono/vocals"),
    ("long/lets_go_fishin", 2.6, "multitrack/musicdelta_reggae/vocals"),
    ("multitrack/falcon69/drums", 1.92, "solo/cello"),
    ("multitrack/musicdelta_80srock/other", 1.6, "multitrack/musicdelta_rock/vocals"),
)


def librosa_foreground(audio, rate):
    """The vocal separation example of librosa's gallery, with a hop as long as ours. It takes one channel."""
    magnitude, phase = librosa.magphase(librosa.stft(audio, n_fft=2048, hop_length=1024))
    width = int(librosa.time_to_frames(2, sr=rate, hop_length=1024))
    model = np.minimum(
        magnitude, librosa.decompose.nn_filter(magnitude, aggregate=np.median, metric="cosine", width=width)
    )
    mask = librosa.util.softmask(magnitude - model, 10 * model, power=2)
    return librosa.istft(mask * magnitude * phase, hop_length=1024, length=len(audio))


def gains(source, mixture, estimate):
    """Of the source, and of all the rest."""
    return gain_db(source, estimate, mixture), gain_db(mixture - source, mixture - estimate, mixture)


def print_made_for():
    def read(name):
        return load(next(corpus().glob(f"{name}.*")))

    rows = {}
    for backing, period_s, lead in some(LOOPS):
        loop, voice = loop_and_voice(read(backing)[:, RATE:], period_s, read(lead)[:, : 20 * RATE])
        found = [stems_of(method(), loop + voice)["foreground"] for method in (RepetSim, TwoDft)]
        found.append(librosa_foreground((loop + voice)[0], RATE)[None])
        title = f"{backing.partition('/')[2]}, {period_s} s + {lead.partition('/')[2]}"
        rows[title] = [gains(voice, loop + voice, estimate) for estimate in found]
    print_table("Loop + lead (lead / loop)", ["`repet-sim`", "`2dft`", "librosa"], with_mean(rows))

    flute, violin, vibraphone = (read(f"solo/{name}_note")[:, : 2 * RATE] for name in ("flute", "violin", "vibraphone"))
    pairs = {
        "Flute A4 from violin B3": (flute, 440, violin),
        "Violin B3 from flute A4": (violin, 247, flute),
        "Vibraphone C6 from violin B3": (vibraphone, 1047, violin),
        "Violin A3 from flute A4, an octave above": (shifted(violin, -2)[:, : 2 * RATE], 220, flute),
    }
    rows = {}
    for name, (wanted, hertz, other) in pairs.items():
        mixture = wanted + as_loud_as(other, wanted)
        paints = (Paint([harmonic_stroke(hertz * 2 ** (cents / 1200), 0, 2)]) for cents in (0, 50))
        rows[name] = [gains(wanted, mixture, stems_of(paint, mixture)["painted"]) for paint in paints]
    print_table("One harmonic stroke (note / other)", ["On pitch", "50 cents sharp"], rows)


def quality():
    print_made_for()
    reduce_vocals = recipe("reduce-vocals")
    takers = {"`repet-sim`": (RepetSim(), "foreground"), "`2dft`": (TwoDft(), "foreground")}
    takers |= {"`pan`": (Pan(), "range-1"), "`reduce-vocals`": (reduce_vocals, "vocals")}
    voices, spread, rhythm = {}, {}, {}
    for folder in size(songs_with("vocals"), songs_with("bass")):
        parts = {path.stem: load(path) for path in folder.glob("*.flac")}
        mixture, vocals = parts["mixture"], parts["vocals"]
        voices[folder.name] = [
            gains(vocals, mixture, stems_of(chain, mixture)[stem]) for chain, stem in takers.values()
        ]
        sources = panned_apart([parts[name] for name in ("other", "vocals", "drums")])
        stems = stems_of(Pan(THIRDS), sum(sources)).values()
        spread[folder.name] = [
            gain_db(source, stem, sum(sources)) for source, stem in zip(sources, stems, strict=False)
        ]
        spread[folder.name].append(gains(sources[1], sum(sources), stems_of(reduce_vocals, sum(sources))["vocals"])[1])
        if "bass" in parts:
            drums = gains(parts["drums"], mixture, stems_of(Hpss(), mixture)["percussive"])
            rhythm[folder.name] = [drums, gains(parts["bass"], mixture, stems_of(FilterSplit(), mixture)["low"])]
    columns = ["`pan`: other", "vocals", "drums", "`reduce-vocals`: accompaniment"]
    print_table("Panned apart", columns, with_mean(spread))
    print_table("Song (vocals / accompaniment)", list(takers), with_mean(voices))
    print_table("Song (part / rest)", ["`hpss`: drums", "`filter-split`: bass"], with_mean(rhythm))


def speed():
    channel = mono(song())[0]
    peers = {"librosa's `nn_filter` recipe": (lambda: librosa_foreground(channel, RATE), 10)}
    race("`repet-sim` in mono", lambda: workbench.separate(channel, RATE, "repet-sim"), peers)


if __name__ == "__main__":
    main(quality, speed)

"""Scores and times paint, pan, repet-sim and 2dft: python -m tests.benchmarks.by_hand [quality | speed]

STEM_WORKBENCH_CORPUS names a folder with multitrack/, solo/ and long/. A gain is SI-SDR less the mixture's, in dB.
"""

import os
import sys
from itertools import count
from pathlib import Path

import numpy as np

import workbench
from tests.benchmarks.bass_split import load, shifted
from tests.benchmarks.common import median_time, report, song, timed
from tests.methods.made_for import as_loud_as, gain_db, harmonic_stroke, loop_and_voice, mono, panned_apart
from tests.support import RATE, stems_of
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal, Scope
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.paint.method import Paint
from workbench.methods.pan.method import THIRDS, Pan
from workbench.methods.repetition.repet_sim import RepetSim
from workbench.methods.repetition.two_dft import TwoDft
from workbench.project.model import Project
from workbench.project.recipes import find_recipe
from workbench.project.steps import MIXTURE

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
    import librosa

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


def print_table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    if len(rows) > 4:
        rows = rows | {"Mean": np.mean(list(rows.values()), axis=0)}
    for name, cells in rows.items():
        texts = (" / ".join(f"{value:.1f}" for value in np.atleast_1d(cell)) for cell in cells)
        print(f"| {name} | {' | '.join(texts)} |", flush=True)


def print_made_for(corpus):
    def read(name):
        return load(next(corpus.glob(f"{name}.*")))

    rows = {}
    for backing, period_s, lead in LOOPS:
        loop, voice = loop_and_voice(read(backing)[:, RATE:], period_s, read(lead)[:, : 20 * RATE])
        found = [stems_of(method(), loop + voice)["foreground"] for method in (RepetSim, TwoDft)]
        found.append(librosa_foreground((loop + voice)[0], RATE)[None])
        title = f"{backing.partition('/')[2]}, {period_s} s + {lead.partition('/')[2]}"
        rows[title] = [gains(voice, loop + voice, estimate) for estimate in found]
    print_table("Loop + lead (lead / loop)", ["`repet-sim`", "`2dft`", "librosa"], rows)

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


def print_songs(corpus):
    recipe = find_recipe("reduce-vocals").chain
    takers = {"`repet-sim`": (RepetSim(), "foreground"), "`2dft`": (TwoDft(), "foreground")}
    takers |= {"`pan`": (Pan(), "range-1"), "`reduce-vocals`": (recipe, "vocals")}
    voices, spread, rhythm = {}, {}, {}
    for folder in (path.parent for path in sorted(corpus.glob("multitrack/*/vocals.flac"))):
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
        spread[folder.name].append(gains(sources[1], sum(sources), stems_of(recipe, sum(sources))["vocals"])[1])
        if "bass" in parts:
            drums = gains(parts["drums"], mixture, stems_of(Hpss(), mixture)["percussive"])
            rhythm[folder.name] = [drums, gains(parts["bass"], mixture, stems_of(FilterSplit(), mixture)["low"])]
    print_table("Panned apart", ["`pan`: other", "vocals", "drums", "`reduce-vocals`: accompaniment"], spread)
    print_table("Song (vocals / accompaniment)", list(takers), voices)
    print_table("Song (part / rest)", ["`hpss`: drums", "`filter-split`: bass"], rhythm)


def scribbles(number, seconds):
    """Strokes of every kind, half a second long and of 20 points, all over the spectrum."""
    random, tools = np.random.default_rng(0), ("brush", "harmonic", "lasso", "eraser", "wand")
    for index in range(number):
        times = random.uniform(0, seconds) + np.linspace(0, 0.5, 20)
        hertz = 100 * 2 ** (random.uniform(0, 6) + np.cumsum(random.normal(0, 0.05, 20)))
        yield {"tool": tools[index % 5], "points": np.column_stack([times, hertz]), "radius_octaves": 0.3}


def edit_ms(separator, change, audio, rate):
    """From an edit until 16,384 samples at 1.5 s are ready."""
    engine, sources, edits = Engine(), {MIXTURE: ArraySignal(audio, rate)}, count(1)

    def edit():
        rendition = engine.render(Project.of(separator.changed(change(next(edits)))), sources)
        next(iter(rendition.stems().values())).read(2**16, 2**16 + 2**14, Scope())

    return 1000 * median_time(edit, 11)


def print_speed():
    audio, rate = song()
    others = {"paint, 500 strokes": Paint(list(scribbles(500, 180))), "pan, centre": Pan()}
    for name, separator in (others | {"pan, three ranges": Pan(THIRDS), "2dft": TwoDft()}).items():
        seconds = median_time(lambda separator=separator: stems_of(separator, audio, rate), 1)
        report(f"{name}: 3 min of stereo, times real time", 180 / seconds, "×", at_least=100)

    crowded, extra = Paint(list(scribbles(500, 3))), Paint(list(scribbles(12, 3))).strokes
    edits = {
        "paint: a stroke more, with 500 within 3 s": (crowded, lambda n: {"strokes": (*crowded.strokes, extra[n - 1])}),
        "pan: a range moved": (Pan(), lambda n: {"ranges": [[-0.1, n / 20]]}),
        "repet-sim: balance moved": (RepetSim(), lambda n: {"balance_db": n}),
        "2dft: balance moved": (TwoDft(), lambda n: {"balance_db": n}),
    }
    for name, (separator, change) in edits.items():
        report(name, edit_ms(separator, change, audio, rate), "ms", at_most=25)
    searching = edit_ms(RepetSim(), lambda n: {"search_s": 15 + n / 100}, audio, rate)
    report("repet-sim: search moved, which analyses again", searching, "ms")

    stereo = median_time(lambda: workbench.separate(audio, rate, "repet-sim"), 1)
    report("repet-sim: 3 min of stereo, times real time", 180 / stereo, "×")
    channel = mono(audio)[0]
    ours, third = (timed(lambda n=n: workbench.separate(channel[: n * rate], rate, "repet-sim")) for n in (180, 60))
    report("repet-sim: time for 3 min over time for 1 min", ours / third, "×")
    librosa_foreground(channel[: 10 * rate], rate)
    theirs = timed(lambda: librosa_foreground(channel, rate))
    report("librosa's nn_filter recipe: 3 min of mono", theirs, "s")
    report("repet-sim: the same mono, times librosa's speed", theirs / ours, "×", at_least=10)


if __name__ == "__main__":
    if sys.argv[1:] != ["speed"]:
        print_made_for(Path(os.environ["STEM_WORKBENCH_CORPUS"]))
        print_songs(Path(os.environ["STEM_WORKBENCH_CORPUS"]))
    if sys.argv[1:] != ["quality"]:
        print_speed()

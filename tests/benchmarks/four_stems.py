"""How well and how fast the built-in network separates. A score is the SI-SDR over all channels, under the stem's name.

The corpus needs vocals/*/{mixture,vocals}.flac, multitrack/*/{mixture,vocals,drums,bass,other}.flac and long/.
"""

import time
from collections import defaultdict

import numpy as np
import soxr

import workbench
from tests.benchmarks import driving
from tests.benchmarks.harness import Result, in_full, main, print_table, report, size, some
from tests.benchmarks.material import corpus, write_song
from tests.support import RATE, si_sdr, snr_db
from workbench.engine.signals import Scope
from workbench.methods.four_stems.method import FourStems
from workbench.methods.stem_sliders import STEMS

# Spleeter's two stems, as measured by others on the same songs: the gains of the vocals and of the accompaniment.
SPLEETER_DB = {"vocals": (10.5, 7.6), "multitrack": (10.7, 6.7)}
# The recipe drums-bass-rest of release 0.1.0 gains 9.9 and 6.7 dB. The targets are 2 and 3 dB more.
RHYTHM_TARGETS_DB = {"drums": 11.9, "bass": 9.7}
INSTRUMENTALS = ("long/vibe_ace.ogg", "multitrack/fof_feelings/mixture.flac", "multitrack/fof_chaos_god/mixture.flac")


def songs(collection):
    """Yield each song's name, mixture, rate and true stems."""
    for path in some(sorted(corpus().glob(f"{collection}/*/vocals.flac"))):
        mixture, rate = workbench.load(path.with_name("mixture.flac"))
        paths = (path.with_name(f"{stem}.flac") for stem in STEMS)
        yield path.parent.name, mixture, rate, {path.stem: workbench.load(path)[0] for path in paths if path.exists()}


def gain_db(truth, estimate, mixture):
    return si_sdr(truth, estimate) - si_sdr(truth, mixture)


def quality():
    for collection, targets in SPLEETER_DB.items():
        rows, alone, without = {}, defaultdict(list), defaultdict(list)
        for name, mixture, rate, truths in songs(collection):
            stems = workbench.separate(mixture, rate, "four-stems")
            for stem, truth in truths.items():
                alone[stem].append(gain_db(truth, stems[stem], mixture))
                without[stem].append(gain_db(mixture - truth, mixture - stems[stem], mixture))
            rows[name] = [(alone[stem][-1], without[stem][-1]) if stem in truths else "" for stem in alone]
        rows["Mean"] = [(np.mean(alone[stem]), np.mean(without[stem])) for stem in alone]
        print_table("Gain of the stem / of the song without it", list(alone), rows)
        for label, gains, target in zip(("Vocals", "Accompaniment"), (alone, without), targets, strict=True):
            report(f"{label} of corpus/{collection}", Result(np.mean(gains["vocals"]), "dB", at_least=in_full(target)))
        for stem in (stem for stem in RHYTHM_TARGETS_DB if stem in alone):
            gain = Result(np.mean(alone[stem]), "dB", at_least=in_full(RHYTHM_TARGETS_DB[stem]))
            report(f"{stem.capitalize()} of corpus/{collection}", gain)
        least = min(map(min, without.values()))
        report(f"Least gain of a song in corpus/{collection} without one stem", Result(least, "dB", at_least=0))
    for path in some(INSTRUMENTALS):
        music, rate = workbench.load(corpus() / path)
        level_db = -snr_db(music, music - workbench.separate(music, rate, "four-stems")["vocals"])
        report(f"Level of the vocals in {path}", Result(level_db, "dB", at_most=-20))


def rates():
    for new_rate in some((8000, 16_000, 48_000, 96_000)):
        gains = []
        for _, mixture, rate, truths in songs("vocals"):
            moved, truth = (soxr.resample(audio.T, rate, new_rate).T for audio in (mixture, truths["vocals"]))
            gains.append(gain_db(truth, workbench.separate(moved, new_rate, "four-stems")["vocals"], moved))
        report(f"Vocals of corpus/vocals at {new_rate} Hz", Result(np.mean(gains), "dB"))


def first_sound():
    """Only the first use in a process is timed, since it also loads the network."""
    with driving.open_window() as window:
        driving.open_file(window, write_song("song.wav", size(180, 15)))
        driving.settle(window)
        clicked = time.perf_counter()
        driving.add_step(window, FourStems())
        driving.run_until(lambda: driving.session(window).rendition.stems())
        driving.heard_signal(window).read(0, RATE // 2, Scope())
        seconds = time.perf_counter() - clicked
        report("From the click until half a second of the stems is ready", Result(seconds, "s", at_most=1.5))


if __name__ == "__main__":
    main(first_sound, quality, rates)

"""Scores strokes on real stems, in files that the command line has exported. Figures are in decibels.

The corpus needs multitrack/ and solo/. The true stems stand in for a user's ears: they choose where a stroke goes.
"""

import json
from itertools import product

import numpy as np
import soundfile
from scipy.signal import butter, sosfiltfilt

import workbench
from tests.benchmarks.harness import Result, main, median_times, options, print_table, report, some, with_mean
from tests.benchmarks.material import RATE, corpus, load, song, songs_with
from tests.methods.made_for import as_loud_as, gain_db
from tests.support import si_sdr, snr_db, stems_of, tone
from workbench.cli.arguments import parse
from workbench.cli.run import run
from workbench.engine.signals import ArraySignal
from workbench.methods.paint.edits import Edits
from workbench.methods.paint.method import Paint
from workbench.spectrograms.wand import Click, wand_stroke

SECONDS = 6
BANDS_HZ = ((0, 120), (120, 500), (500, 2000), (2000, 6000), (6000, 22_050))
PATCH_S = 0.5
STROKES = 5


def box(start_s, stop_s, low_hz, high_hz, **more):
    return {"tool": "rectangle", "points": [[start_s, low_hz], [stop_s, high_hz]], **more}


def excerpt(path):
    return load(path)[:, : SECONDS * RATE]


def exported(audio, edits):
    folder = options.scratch / "out"
    soundfile.write(options.scratch / "song.wav", audio.T, RATE, "FLOAT")
    command = ["separate", str(options.scratch / "song.wav"), "--method", "hpss", "--edits", json.dumps(edits)]
    assert run(parse([*command, "-o", str(folder), "--overwrite"])) == 0
    return {name: load(folder / f"song/{name}.wav") for name in ("harmonic", "percussive")}


def misplaced_patches(stems, drums):
    """Boxes around the patches in which a stem holds most of what belongs in the other, judged by plain FFTs."""
    found = []
    for start_s, (low, high) in product(np.arange(0, drums.shape[1] / RATE - PATCH_S, PATCH_S), BANDS_HZ):
        span = slice(round(start_s * RATE), round((start_s + PATCH_S) * RATE))
        bins = slice(round(low * PATCH_S), round(high * PATCH_S))
        notes, hits, true = (np.fft.rfft(audio[:, span])[:, bins] for audio in (*stems.values(), drums))
        error = np.linalg.norm(hits - true) ** 2
        for (source, into), after in ((list(stems), hits + notes), (list(stems)[::-1], 0)):
            stroke = box(start_s, start_s + PATCH_S, low, high, source=source, into=into)
            found.append((error - np.linalg.norm(after - true) ** 2, stroke))
    return [stroke for _, stroke in sorted(found, key=lambda pair: -pair[0])[:STROKES]]


def print_repairs():
    rows = {}
    for folder in some(songs_with("bass")):
        mixture, drums = excerpt(folder / "mixture.flac"), excerpt(folder / "drums.flac")
        before = exported(mixture, [])
        after = exported(mixture, misplaced_patches(before, drums))
        truth = {"percussive": drums, "harmonic": mixture - drums}
        rows[folder.name] = [[si_sdr(truth[name], stems[name]) for stems in (before, after)] for name in truth]
    print_table(f"SI-SDR of `hpss`, before / after {STROKES} boxes", ["Drums", "Rest"], with_mean(rows))


def print_cymbals():
    """The drums above 3 kHz, made as loud as the guitars and keys are there, have leaked into their stem."""
    rows, treble = {}, butter(8, 3000, "highpass", fs=RATE, output="sos")
    for folder in some(songs_with("bass")):
        other = excerpt(folder / "other.flac")
        cymbals, bright = (sosfiltfilt(treble, audio) for audio in (excerpt(folder / "drums.flac"), other))
        cymbals = as_loud_as(cymbals, bright).astype(np.float32)
        stroke = box(0, SECONDS, 2500, RATE / 2, part="percussive")
        left = sosfiltfilt(treble, stems_of(Edits([stroke]), other + cymbals)["edited"])
        # How much of each is left, by least squares.
        sources = np.column_stack([sosfiltfilt(treble, audio).ravel() for audio in (cymbals, other)])
        shares = np.linalg.lstsq(sources, left.ravel())[0]
        rows[folder.name] = [*(20 * np.log10(np.abs(shares))), snr_db(bright, left) - snr_db(bright, bright + cymbals)]
    rows = with_mean(rows) | {"Median": np.median(list(rows.values()), axis=0)}
    print_table("Hits only, above 3 kHz", ["Cymbals left", "Guitars left", "Gain in SNR"], rows)


def print_resolutions():
    music, rows = excerpt(corpus() / "solo/cello.flac"), {}
    click = np.zeros_like(music)
    click[:, 2 * RATE] = 0.9
    hum = as_loud_as(tone(60, music.shape[1] / RATE), music)
    bass = excerpt(songs_with("bass")[0] / "bass.flac")[:1, : music.shape[1]]
    cases = {
        "A click in a cello, 4 ms": (
            music,
            click,
            box(1.998, 2.002, 0, RATE / 2),
            np.s_[:, RATE * 19 // 10 : RATE * 21 // 10],
        ),
        "Hum at 60 Hz in a bass, 6 Hz": (
            bass,
            as_loud_as(hum[:1, : bass.shape[1]], bass),
            box(0, SECONDS, 57, 63),
            np.s_[:],
        ),
    }
    for name, (clean, fault, stroke, part) in cases.items():
        kept = stems_of(Paint([stroke]), clean + fault)["rest"], stems_of(Edits([stroke]), clean + fault)["edited"]
        hits = stems_of(Edits([stroke | {"part": "percussive"}]), clean + fault)["edited"]
        rows[name] = [snr_db(clean[part], audio[part]) for audio in (clean + fault, *kept, hits)]
    print_table("SNR after one box", ["Before", "`paint`", "`edits`", "Hits only"], rows)


def print_wand():
    flute, violin = (load(corpus() / f"solo/{name}_note.flac")[:, : 2 * RATE] for name in ("flute", "violin"))
    rows = {}
    for name, (wanted, hertz, other) in {"Flute A4": (flute, 440, violin), "Violin B3": (violin, 247, flute)}.items():
        mixture, click = wanted + as_loud_as(other, wanted), Click((0.99, 1.01), (0.97 * hertz, 1.03 * hertz))
        strokes = (wand_stroke(ArraySignal(mixture, RATE), click, 10, overtones) for overtones in (False, True))
        rows[name] = [gain_db(wanted, stems_of(Edits((stroke,)), mixture)["removed"], mixture) for stroke in strokes]
    print_table("Gain from one click of the wand", ["One line", "With overtones"], rows)


def quality():
    print_repairs()
    print_cymbals()
    print_resolutions()
    print_wand()


def speed():
    audio, random = song(), np.random.default_rng(0)
    seconds = audio.shape[1] / RATE
    strokes = []
    for start_s, length_s, low_hz in random.uniform((0, 0.005, 50), (seconds, 1, 5000), (500, 3)).tolist():
        part = random.choice(["all", "all", "percussive"])
        strokes.append(box(start_s, start_s + length_s, low_hz, 2 * low_hz, part=str(part)))
    (time_s,) = median_times(lambda: workbench.separate(audio, RATE, "edits", strokes=strokes))
    report("`edits` with 500 strokes", Result(seconds / time_s, "× real time", at_least=50))


if __name__ == "__main__":
    main(quality, speed)

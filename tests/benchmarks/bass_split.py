"""Compares bass-split with fixed cutoffs. A score is the mean SI-SDR of the two stems, in decibels.

The corpus needs multitrack/*/{mixture,bass,vocals}.flac and solo/*.flac.
"""

import numpy as np

from tests.benchmarks.harness import main, print_table, some
from tests.benchmarks.material import corpus, load, shifted, songs_with
from tests.methods.best_cutoff import scores
from tests.support import DEMO, stems_of
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss

SEEN_LEADS = ("solo/singing_female", "solo/singing_vocadito")
# No constant was chosen with these in view. Keep it so: they are the only independent check.
UNSEEN_LEADS = ("multitrack/cc0_francium/vocals", "solo/sax", "solo/trumpet", "solo/speech_f", "solo/speech_m1")


def mixed(bass, voice, gain_db=0.0, level_matched=False):
    """Both in mono, at the length of the shorter."""
    length = min(bass.shape[1], voice.shape[1])
    bass, voice = (audio[:, :length].mean(axis=0, keepdims=True) for audio in (bass, voice))
    return bass, voice * np.float32(10 ** (gain_db / 20) * (bass.std() / voice.std() if level_matched else 1))


def summary(rows):
    ours, default, best, hertz = np.mean(rows, axis=0)
    wins = sum(row[0] >= row[2] for row in rows)
    return (
        ours,
        default,
        best,
        f"{ours - best:+.1f}",
        f"{hertz:.0f} Hz" if len(rows) == 1 else f"wins {wins} of {len(rows)}",
    )


def other_mixes(folders, pairs):
    """Yield the name of each kind of mix, and for each mix of that kind the arguments of `scores`."""
    for gain_db in (-10, 10):
        yield f"Voice {gain_db:+} dB", [mixed(bass, voice, gain_db) for bass, voice in pairs]
    for semitones in (-4, 4):
        moved = [mixed(shifted(bass, semitones), shifted(voice, semitones)) for bass, voice in pairs]
        yield f"Both {semitones:+} semitones", moved
    crossed = [mixed(bass, pairs[index - 1][1], level_matched=True) for index, (bass, _) in enumerate(pairs)]
    yield "Another song's voice", crossed
    for name in (*SEEN_LEADS, *UNSEEN_LEADS):
        voice = load(corpus() / f"{name}.flac")
        yield name, [mixed(bass, voice, level_matched=True) for bass, _ in pairs]
    yield "Demo, bass + flute", [(load(DEMO / "bass.flac"), load(DEMO / "flute.flac"))]
    whole = [mixed(load(folder / "bass.flac"), load(folder / "mixture.flac")) for folder in folders]
    yield "Full mixes", [(bass, mix - bass) for bass, mix in whole]
    yield "Full mixes after hpss", [(bass, mix - bass, stems_of(Hpss(), mix)["harmonic"]) for bass, mix in whole]


def quality():
    folders = songs_with("bass")
    pairs = [(load(folder / "bass.flac"), load(folder / "vocals.flac")) for folder in folders]
    songs = [scores(*pair) for pair in pairs]
    rows = {folder.name: summary([row]) for folder, row in zip(folders, songs, strict=True)}
    rows["All songs"] = summary(songs)
    rows |= {name: summary([scores(*mix) for mix in mixes]) for name, mixes in some(other_mixes(folders, pairs))}
    print_table("Mix", ["`bass-split`", f"{FilterSplit().cutoff_hz:.0f} Hz", "Best fixed", "Difference", ""], rows)


if __name__ == "__main__":
    main(quality)

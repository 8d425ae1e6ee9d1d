"""Scores `follow`: SI-SDR in decibels of `target`, from three clicks in up to 9 s of a lead as loud as its band.

The method was developed with the cases of `seen` in view. `unseen` has other bands, and mostly other leads.
The networks were trained on none of these recordings. The corpus needs solo/, multitrack/, vocals/ and long/.
"""

import time
from collections import defaultdict
from functools import cache

import librosa
import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

import workbench
from tests.benchmarks.harness import Result, in_full, main, median_times, print_table, report, size, some
from tests.benchmarks.material import RATE, corpus, load, song
from tests.methods.made_for import as_loud_as, mono
from tests.support import si_sdr
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal
from workbench.methods.follow.method import Follow
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

SECONDS = 9
TARGET_DB = 12
INSTRUMENT, SINGER, VOCALS = "Solo instrument", "Solo singer", "Vocal track of a song"
# Each lead has its kind, and the second at which its excerpt starts.
SEEN_LEADS = (
    (INSTRUMENT, "solo/sax", 0),
    (INSTRUMENT, "solo/cello", 0),
    (SINGER, "solo/singing_vocadito", 0),
    (SINGER, "solo/singing_vocadito", 11),
    (VOCALS, "multitrack/musicdelta_beatles_mono/vocals", 2),
    (VOCALS, "multitrack/musicdelta_reggae/vocals", 2),
)
UNSEEN_LEADS = (
    (INSTRUMENT, "solo/sax", 0),
    (INSTRUMENT, "solo/cello", 0),
    (INSTRUMENT, "solo/trumpet", 0),
    (SINGER, "solo/singing_female", 0),
    (SINGER, "solo/singing_vocadito", 22),
    (VOCALS, "multitrack/musicdelta_country1_mono/vocals", 2),
    (VOCALS, "multitrack/musicdelta_rockabilly_mono/vocals", 2),
    (VOCALS, "multitrack/musicdelta_rock/vocals", 2),
)
# A folder stands for all its stems but the vocals.
SEEN_BANDS = (
    "multitrack/fof_feelings/backing",
    "multitrack/cc0_francium",
    "multitrack/musicdelta_britpop_mono",
    "long/vibe_ace",
)
UNSEEN_BANDS = (
    "multitrack/fof_chaos_god/backing",
    "multitrack/cc0_lithium",
    "multitrack/musicdelta_beatles_mono",
    "multitrack/musicdelta_reggae",
    "solo/string_orchestra",
)
_HOP = 512
_STEADY_FRAMES = 9


@cache
def recording(name):
    if (folder := corpus() / name).is_dir():
        return load(folder / "mixture.flac") - load(folder / "vocals.flac")
    return load(next(corpus().glob(f"{name}.*")))[:, : 40 * RATE]


def three_clicks(lead):
    """In each third of the solo lead, click the fundamental at the loudest moment whose pitch is steady for 0.1 s."""
    solo = mono(lead)[0]
    hertz = librosa.yin(solo, fmin=60, fmax=1500, sr=RATE, hop_length=_HOP)
    is_steady = maximum_filter1d(hertz, _STEADY_FRAMES) < 1.06 * minimum_filter1d(hertz, _STEADY_FRAMES)
    loudness = librosa.feature.rms(y=solo, hop_length=_HOP)[0] * is_steady
    sounding = np.flatnonzero(loudness > 0.1 * loudness.max())
    frames = [third[loudness[third].argmax()] for third in np.array_split(sounding, 3)]
    return np.array([[frame * _HOP / RATE, hertz[frame]] for frame in frames])


def click_styles(marks):
    slips = np.array([1, -1, 1])
    sloppy = np.column_stack([np.abs(marks[:, 0] + 0.04 * slips), marks[:, 1] * 2 ** (slips * 60 / 1200)])
    overtones = np.column_stack([marks[:, 0], marks[:, 1] * [2, 3, 2]])
    return {"On the note": marks, "60 cents and 40 ms off": sloppy, "On overtones": overtones}


def scores(lead, band, marks):
    """The lead takes the band's channels."""
    lead = lead if len(lead) == len(band) else mono(lead).repeat(len(band), axis=0)
    mixture = lead + as_loud_as(band, lead)
    styles = some(click_styles(marks).values())
    return [si_sdr(lead, workbench.separate(mixture, RATE, "follow", marks=marks)["target"]) for marks in styles]


def print_scores(title, leads, bands):
    by_lead, by_kind = {}, defaultdict(list)
    for kind, name, start_s in some(leads):
        lead = recording(name)[:, start_s * RATE : (start_s + SECONDS) * RATE]
        marks = three_clicks(lead)
        cases = [scores(lead, recording(band)[:, 2 * RATE :][:, : lead.shape[1]], marks) for band in some(bands)]
        by_lead[f"{name.partition('/')[2]} from {start_s} s"] = np.mean(cases, axis=0)
        by_kind[kind] += cases
    means = {kind: np.mean(cases, axis=0) for kind, cases in by_kind.items()}
    mean = np.concatenate(list(by_kind.values())).mean(axis=0)
    print_table(title, some(click_styles(marks)), by_lead | means | {"Mean": mean})
    report(f"`follow` from three clicks, {title.lower()}", Result(mean[0], "dB", at_least=in_full(TARGET_DB)))


def seen():
    print_scores("Seen cases", SEEN_LEADS, SEEN_BANDS)


def unseen():
    print_scores("Unseen cases", UNSEEN_LEADS, UNSEEN_BANDS)


def own_bands():
    """Produced vocals over their own accompaniment, which plays in their key and in their rhythm."""
    rows = {}
    for folder in some(sorted(corpus().glob("vocals/*"))):
        lead, band = load(folder / "vocals.flac"), load(folder / "accompaniment.flac")
        rows[folder.name] = scores(lead, band, three_clicks(lead))
    print_table("Song", some(click_styles(np.ones((3, 2)))), rows | {"Mean": np.mean(list(rows.values()), axis=0)})


def speed():
    """The singer is hardly ever silent, and the band fills the spectrum, so the filter has the most to do."""
    lead, band = recording("solo/singing_vocadito"), song()
    marks = three_clicks(lead[:, : SECONDS * RATE]).tolist()
    lead = np.resize(lead, band.shape[1])[None].repeat(len(band), axis=0)
    audio = lead + as_loud_as(band, lead)
    (seconds,) = median_times(lambda: workbench.separate(audio, RATE, "follow", marks=marks), runs=3)
    report(
        "`follow` on a stereo song with a busy lead",
        Result(audio.shape[1] / RATE / seconds, "× real time", at_least=50),
    )

    engine, sources, waits = Engine(), {MIXTURE: ArraySignal(audio, RATE)}, []
    for click in range(size(8, 3)):
        marks.append([1 + click, 300])
        start = time.perf_counter()
        engine.render(Project.of(Follow(marks)), sources).stems()["target"].read(5 * RATE, 5 * RATE + RATE // 2)
        waits.append(time.perf_counter() - start)
    report("From a further click to half a second of its sound", Result(1000 * np.median(waits[1:]), "ms", at_most=250))


if __name__ == "__main__":
    main(seen, unseen, own_bands, speed)

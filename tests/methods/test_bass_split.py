import numpy as np
import pytest
import soxr

import workbench
from tests.methods.best_cutoff import scores
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, snr_db, stems_of, tone
from workbench.core.arrays import no_progress
from workbench.engine.cache import Cache
from workbench.engine.node import Node
from workbench.engine.signals import ArraySignal, Scope
from workbench.methods.bass_split.method import BassSplit
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.project.model import Project
from workbench.project.steps import Input


def melody(pitches, partials, seconds=0.6):
    notes = [sum(tone(hertz * n, seconds, level=level) for n, level in enumerate(partials, 1)) for hertz in pitches]
    ramp = np.minimum(np.arange(notes[0].shape[1]) / 1000, 1).astype(np.float32)
    return np.concatenate([note * ramp * ramp[::-1] for note in notes], axis=1)


@pytest.fixture(scope="module")
def duet():
    """On its higher note the bass's overtone lies above the voice's lowest notes, so no fixed cutoff can serve."""
    bass = melody([55, 110] * 4, [0.2, 0.15])
    return bass, melody([175, 330, 196, 392, 185, 349, 208, 440], [0.15, 0.15, 0.1])


def traces(separator, audio, cuts=()):
    node = Node(separator, [ArraySignal(audio, RATE)], None, Cache(0))
    node.fit(Cache(2**24), no_progress)
    edges = [0, *cuts, audio.shape[1]]
    parts = [separator.trace(node.blocks(*edges[n : n + 2], Scope())[0]) for n in range(len(edges) - 1)]
    assert all(part.in_hertz for part in parts)
    return np.concatenate([part.seconds for part in parts]), np.concatenate([part.values for part in parts])


def test_it_beats_every_fixed_cutoff_where_the_parts_overlap(duet):
    bass, voice = duet
    splits = (FilterSplit(cutoff_hz=hertz, transition_hz=30) for hertz in range(80, 400, 20))
    fixed = max(snr_db(bass, stems_of(split, bass + voice)["low"]) for split in splits)
    assert snr_db(bass, stems_of(BassSplit(), bass + voice)["bass"]) > fixed + 6


def test_the_trace_runs_between_the_parts_however_it_is_cut(duet):
    seconds, hertz = traces(BassSplit(), sum(duet))
    assert 110 < np.interp(0.3, seconds, hertz) < 175
    assert 220 < np.interp(2.1, seconds, hertz) < 392
    np.testing.assert_allclose(traces(BassSplit(), sum(duet), (1, 700, 51_200, 99_999)), (seconds, hertz), rtol=1e-5)


def test_bias_raises_the_cutoff():
    music = demo()
    low, middle, high = (np.median(traces(BassSplit(bias=bias), music)[1]) for bias in (-1, 0, 1))
    assert 1.2 * low < middle < high / 1.2


def test_a_voice_alone_stays_whole():
    voice = melody([220, 262, 330, 220], [0.15, 0.15, 0.1])
    assert snr_db(voice, stems_of(BassSplit(), voice)["rest"]) > 25


@pytest.mark.parametrize("gain", [1e-12, 1e-4, 1e6])
def test_the_level_does_not_matter(gain):
    music = demo()
    scaled = stems_of(BassSplit(), music * np.float32(gain))["bass"] / np.float32(gain)
    assert snr_db(stems_of(BassSplit(), music)["bass"], scaled) > 80


@pytest.mark.parametrize(("rate", "channels"), [(1000, 1), (8000, 2), (48_000, 6), (192_000, 1)])
def test_any_rate_and_channel_count_does_as_well(duet, rate, channels):
    usual = snr_db(duet[0], stems_of(BassSplit(), sum(duet))["bass"])
    bass, voice = (np.repeat(soxr.resample(part.T, RATE, rate).T, channels, axis=0) for part in duet)
    assert snr_db(bass, stems_of(BassSplit(), bass + voice, rate)["bass"]) == pytest.approx(usual, abs=1)


@pytest.mark.parametrize(("rate", "samples"), [(RATE, 1), (RATE, 100), (RATE, 5000), (1, 50), (90, 500)])
def test_very_little_audio(rate, samples):
    audio = noise(samples=samples)
    np.testing.assert_allclose(sum(stems_of(BassSplit(), audio, rate).values()), audio, atol=1e-6, equal_nan=False)


@pytest.mark.filterwarnings("error")
def test_silence_gives_silence_and_no_trace():
    silence = np.zeros((2, RATE), np.float32)
    assert not any(stem.any() for stem in stems_of(BassSplit(), silence).values())
    assert np.isnan(traces(BassSplit(), silence)[1]).all()


def test_any_cut_gives_the_same_samples_after_hpss():
    chain = Project.of(Hpss()).with_step(BassSplit(), (Input("step-1/harmonic"),))
    assert_any_cut_gives_the_same_samples(chain, demo(seconds=2))


def test_it_matches_the_best_fixed_cutoff_of_each_song(corpus):
    rows = []
    for path in corpus.glob("multitrack/*/bass.flac"):
        # Both cutoffs lie far below 4 kHz, and the lower rate makes the search for the best one quick.
        parts = [workbench.load(part) for part in (path, path.with_name("vocals.flac"))]
        bass, voice = (soxr.resample(audio.mean(axis=0), rate, 8000)[None] for audio, rate in parts)
        rows.append(scores(bass, voice, rate=8000))
    ours, _, best, _ = np.mean(rows, axis=0)
    assert ours >= best

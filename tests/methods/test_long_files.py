"""A fit must see a source that sounds only between its evenly spread excerpts."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
import soxr

import workbench
from tests.methods.test_room import RATE, images
from tests.support import RATE as DEMO_RATE
from tests.support import demo, noise, snr_db, stems_of
from workbench.core.arrays import no_progress
from workbench.core.errors import Cancelled
from workbench.dsp.excerpts import ExcerptPlan, spread_spans
from workbench.engine.cache import Cache
from workbench.engine.file_scan import ScanningReader
from workbench.engine.signals import ArraySignal
from workbench.methods.bass_split.method import BassSplit
from workbench.methods.contract import Layout
from workbench.methods.ica.method import Ica
from workbench.methods.room.method import Room

FLOOR = 1e-4
MIXING = np.float32([[1.0, 0.6, 0.2], [0.4, 1.0, 0.7], [0.3, 0.2, 1.0]])


def looped(audio, length):
    return audio[..., np.arange(length) % audio.shape[-1]]


def placed(audio, start, length):
    return np.pad(audio, [(0, 0)] * (audio.ndim - 1) + [(start, length - start - audio.shape[-1])])


def part(name, seconds):
    return soxr.resample(demo(name, seconds=seconds).mean(axis=0), DEMO_RATE, RATE)


def unseen_start(place, spread, size):
    """Where a sound of this size goes so that no spread excerpt touches it."""
    start = {"first": 0, "middle": spread[3][1] + RATE, "last": spread[-1][1] + RATE // 2}[place]
    assert all(start + size <= first or last <= start for first, last in spread)
    return start


@pytest.mark.parametrize(("place", "others_go_on"), [("first", True), ("middle", False), ("last", True)])
def test_ica_finds_a_short_source_anywhere(place, others_go_on):
    length, size = 260 * RATE, 4 * RATE
    start = unseen_start(place, spread_spans(length, 3 * 2**17), size)
    sources = np.array([placed(part(name, 4), start, length) for name in ("bass", "piano", "glockenspiel")])
    if others_go_on:
        sources[:2] += looped(np.array([part("bass", 11), part("piano", 11)]), length)
    sources /= 20 * sources[:, start : start + size].std(axis=1, keepdims=True)
    stems = stems_of(Ica(), MIXING @ sources + noise(3, length, level=FLOOR), RATE)
    for index, stem in enumerate(stems.values()):
        image = MIXING[:, [index]] * sources[index]
        assert snr_db(image[:, start : start + size], stem[:, start : start + size]) > 35


@pytest.mark.parametrize("other_goes_on", [False, True], ids=["in a noise floor", "beside a loud source"])
def test_room_separates_a_short_duet_in_a_long_file_as_it_does_alone(other_goes_on):
    duet, room, length = images(), Room(starts=2), 120 * RATE
    size = duet.shape[2]
    start = unseen_start("middle", spread_spans(length, 32 * RATE), size)
    truth = placed(duet, start, length)
    if other_goes_on:
        truth[0] = np.roll(looped(duet[0], length), start, axis=1)
    alone = stems_of(room, duet.sum(axis=0), RATE)
    stems = stems_of(room, truth.sum(axis=0) + noise(2, length, level=FLOOR), RATE)
    for image, name in zip(duet, alone, strict=True):
        assert snr_db(image, stems[name][:, start : start + size]) > snr_db(image, alone[name]) - 1


def test_bass_split_learns_a_bass_that_plays_between_its_excerpts():
    length, start = 300 * RATE, 29 * RATE
    bass, piano = part("bass", 8)[None], part("piano", 8)[None]
    mixture = np.roll(looped(piano, length), start) + placed(bass, start, length)
    alone = stems_of(BassSplit(), bass + piano, RATE)["bass"]
    within = stems_of(BassSplit(), mixture, RATE)["bass"][:, start : start + bass.shape[1]]
    assert snr_db(bass, within) > snr_db(bass, alone) - 1


def test_several_short_sources_of_any_level_join_the_excerpts_within_the_budget():
    length, budget, starts = 600 * RATE, 10 * RATE, (100 * RATE, 250 * RATE, 470 * RATE)
    audio = noise(4, length, level=FLOOR) + noise(1, length, seed=1)
    for channel, (start, level) in enumerate(zip(starts, (1.0, 0.1, 0.01), strict=True)):
        audio[channel, start : start + 8 * RATE] += noise(1, 8 * RATE, seed=start, level=level)[0]
    spans = ExcerptPlan(spread_spans(length, budget)).spans(lambda a, b: audio[:, a:b], length, RATE, no_progress)
    assert sum(stop - start for start, stop in spans) <= budget
    for start in starts:
        assert sum(max(0, min(last, start + 8 * RATE) - max(first, start)) for first, last in spans) > RATE / 2


def test_excerpts_that_miss_nothing_stay_as_they_are():
    for audio in (looped(images().sum(axis=0), 200 * RATE), np.zeros((2, 200 * RATE), np.float32)):
        plan = ExcerptPlan(spread_spans(audio.shape[1], 32 * RATE))
        assert plan.spans(lambda a, b, x=audio: x[:, a:b], audio.shape[1], RATE, no_progress) == list(plan.spread)


def test_ordinary_songs_keep_their_excerpts(corpus):
    for path in sorted((corpus / "long").glob("*.ogg")):
        audio, rate = workbench.load(path)
        plan = ExcerptPlan(spread_spans(audio.shape[1], 3 * 2**17), min_novelty=1.5)
        assert plan.spans(lambda a, b, x=audio: x[:, a:b], audio.shape[1], rate, no_progress) == list(plan.spread)


@pytest.mark.parametrize("method", [Ica(), Room(algorithm="auxiva", iterations=2), BassSplit()], ids=lambda m: m.name)
def test_a_fit_reads_little_of_its_inputs_and_a_refit_does_not_scan_the_files_again(method):
    audio, input_spans, file_spans = looped(images().sum(axis=0), 600 * RATE), [], []

    class File(ArraySignal):
        def _read(self, start, stop, scope):
            file_spans.append((start, stop))
            return super()._read(start, stop, scope)

    def read_inputs(start, stop):
        input_spans.append((start, stop))
        return SimpleNamespace(inputs=(audio[:, np.arange(start, stop) % audio.shape[1]],), origin=None)

    reader = ScanningReader(read_inputs, [File(audio, RATE)], Cache(2**20))
    method.fit(reader, Layout(RATE, *audio.shape), no_progress)
    assert sum(stop - start for start, stop in input_spans) < 60 * RATE
    assert sum(stop - start for start, stop in file_spans) >= 600 * RATE
    file_spans.clear()
    method.fit(reader, Layout(RATE, *audio.shape), no_progress)
    assert not file_spans


def test_the_scan_of_an_hour_takes_little_memory_and_can_be_cancelled_anywhere():
    length, loop, fractions = 3600 * RATE, noise(2, 40 * RATE), []

    def read(start, stop):
        return loop[:, start % RATE :][:, : stop - start]

    def progress(fraction):
        fractions.append(fraction)
        if fraction > 0.45:
            raise Cancelled

    tracemalloc.start()
    try:
        with pytest.raises(Cancelled):
            ExcerptPlan(spread_spans(length, 32 * RATE)).spans(read, length, RATE, progress)
        assert tracemalloc.get_traced_memory()[1] < length / 2
    finally:
        tracemalloc.stop()
    assert np.diff(fractions).max() < 0.01


@pytest.mark.parametrize("floor", [0, FLOOR, 30 * FLOOR])
def test_sound_that_one_excerpt_touches_is_taken_whole_and_the_noise_floor_is_left_out(floor):
    length, size = 240 * RATE, 10 * RATE
    plan = ExcerptPlan(spread_spans(length, 32 * RATE))
    start = plan.spread[3][0] - RATE
    audio = noise(2, length, level=floor) + placed(noise(2, size, seed=1), start, length)
    ((first, last),) = plan.spans(lambda a, b: audio[:, a:b], length, RATE, no_progress)
    assert start - 1.5 * RATE < first <= start
    assert start + size <= last < start + size + 1.5 * RATE

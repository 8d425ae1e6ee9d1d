"""Each step is rendered about once, and long reads can be cancelled. Work is counted in samples, never timed."""

import gc
import threading
import time
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import workbench
from tests.pretrained import install_gain, register_stand_in
from tests.support import RATE, noise
from workbench.core.arrays import no_progress
from workbench.core.errors import Cancelled
from workbench.engine.cancellation import cancelled_by
from workbench.engine.engine import Engine
from workbench.engine.scan import read_whole, scan, spans
from workbench.engine.signals import ArraySignal, Scope, read_together
from workbench.engine.spool import Spool
from workbench.engine.threads import THREADS, scan_threads
from workbench.evaluation.metrics.correlations import frame_products
from workbench.methods.contract import Separator
from workbench.methods.merge import Merge
from workbench.methods.registry import make_separator
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input
from workbench.spectrograms.analyser import Analyser
from workbench.spectrograms.settings import Spectrogram

SEGMENT = 2**17
WIDE = 3 * SEGMENT - 5000
"""As with `repet-sim`, a segment needs nearly three more on each side."""
ABOUT_ONCE = 1.15


class Steps:
    """Makes quick steps with the geometry of slow ones, and counts the samples that they work on."""

    def __init__(self):
        self.rendered, self.analysed = Counter(), Counter()
        self.results = []
        self.on_analysis = lambda: None
        self._lock = threading.Lock()

    def make(self, label, context, segment=0, fit_spans=()):
        steps = self

        @dataclass(frozen=True)
        class Echo(Separator):
            name = title = summary = label

            def stems(self, layout):
                return ("echo", "rest")

            def context(self, layout):
                return context

            def segment(self, layout):
                return segment

            def fit(self, read, layout, progress):
                for span in fit_spans:
                    read(*span)

            def analyse(self, block):
                steps.on_analysis()
                with steps._lock:
                    steps.analysed[label] += block.stop - block.start
                return block.inputs[0]  # Too large for a scan to cache.

            def render(self, block):
                audio = block.inputs[0]
                echo = (audio[:, : block.stop - block.start] + audio[:, 2 * context :]) / 2
                with steps._lock:
                    steps.rendered[label] += block.stop - block.start
                    steps.results.append(weakref.ref(echo))
                return [echo, block.core(audio) - echo]

        return Echo()

    def most_passes(self, length):
        return max([*self.rendered.values(), *self.analysed.values()]) / length


@pytest.fixture
def steps():
    return Steps()


@pytest.fixture(scope="module")
def audio():
    return noise(1, 40 * SEGMENT - 777)


def in_series(*separators, stem="echo"):
    project, address = Project(), MIXTURE
    for number, separator in enumerate(separators, start=1):
        project, address = project.with_step(separator, (Input(address),)), f"step-{number}/{stem}"
    return project


def lanes_of(project, audio, rate=RATE, progress=no_progress):
    """The engine has no room for audio, as on a file that is much longer than its cache."""
    rendition = Engine(cache_bytes=10_000).render(project, {MIXTURE: ArraySignal(audio, rate)}, progress)
    rendition.require_complete()
    return list(rendition.stems().values())


def five_mixed_steps(steps):
    geometries = [(9000, 0), (WIDE, SEGMENT), (40_000, 0), (2 * SEGMENT, SEGMENT // 2), (WIDE, SEGMENT)]
    return in_series(*(steps.make(f"step {n}", *geometry) for n, geometry in enumerate(geometries)))


def test_five_steps_render_once_each_and_give_the_right_samples(steps, audio):
    lanes = read_whole(lanes_of(five_mixed_steps(steps), audio))
    assert steps.most_passes(audio.shape[1]) < 1.01
    expected = audio
    for context in (9000, WIDE, 40_000, 2 * SEGMENT, WIDE):
        padded = np.pad(expected, ((0, 0), (context, context)))
        expected = (padded[:, : -2 * context] + padded[:, 2 * context :]) / 2
    np.testing.assert_array_equal(lanes[-2], expected)
    np.testing.assert_allclose(sum(lanes), audio, atol=1e-6)


@pytest.mark.parametrize(("threads", "stalls"), [(1, False), (2, False), (8, False), (8, True)])
def test_memory_follows_the_readers_through_the_file(steps, audio, threads, stalls, monkeypatch):
    def read_late(signals, start, *arguments):
        """On a busy machine, one thread is kept waiting while the others run ahead."""
        if stalls and start % (17 * SEGMENT) == 0:
            time.sleep(0.1)
        return read_together(signals, start, *arguments)

    monkeypatch.setattr("workbench.engine.scan.read_together", read_late)
    monkeypatch.setattr("workbench.engine.threads.THREADS", threads)
    long = np.tile(audio, 4)
    lanes = lanes_of(in_series(*(steps.make(label, WIDE, SEGMENT) for label in "abc")), long)
    pieces = scan(lanes, 0, long.shape[1], threads=threads)
    most_alive = max(sum(result() is not None for result in steps.results[:]) for _ in pieces)
    assert steps.most_passes(long.shape[1]) < ABOUT_ONCE
    assert most_alive < 35 + 12 * threads < len(steps.results) / 3


@pytest.mark.parametrize(("context", "segment"), [(WIDE, SEGMENT), (500, 0)])
def test_branches_that_merge_again_render_their_origin_once(steps, audio, context, segment):
    """The longer branch has the smaller context, and the first to be read does not need the most of its origin."""
    project = in_series(steps.make("origin", context, segment), steps.make("a", 10), steps.make("b", 10))
    project = project.with_step(steps.make("c", context, segment), (Input("step-1/rest"),))
    project = project.with_step(Merge(), (Input("step-3/echo"), Input("step-4/echo")))
    project = project.with_step(steps.make("after", context, segment), (Input("step-5/merged"),))
    np.testing.assert_allclose(sum(read_whole(lanes_of(project, audio))), audio, atol=1e-6)
    assert steps.most_passes(audio.shape[1]) < ABOUT_ONCE


@pytest.mark.parametrize("fit_spans", [spans(0, 40 * SEGMENT, 50_000), [(n, n + 9000) for n in range(0, 5**9, 5**8)]])
@pytest.mark.parametrize(("context", "segment"), [(WIDE, SEGMENT), (9000, 0)])
def test_what_a_fit_has_read_is_not_rendered_again(steps, audio, fit_spans, context, segment):
    earlier = [steps.make(label, context, segment) for label in "ab"]
    lanes = lanes_of(in_series(*earlier, steps.make("fitted", 0, fit_spans=fit_spans)), audio)
    np.testing.assert_allclose(sum(read_whole(lanes)), audio, atol=1e-6)
    assert steps.most_passes(audio.shape[1]) < ABOUT_ONCE


def test_scores_render_each_step_once(steps, audio):
    frame_products(lanes_of(five_mixed_steps(steps), audio), RATE, no_progress)
    assert steps.most_passes(audio.shape[1]) < ABOUT_ONCE


def test_tiles_in_any_order_render_each_step_about_once(steps, audio):
    lanes, analyser = lanes_of(five_mixed_steps(steps), audio), Analyser(Spectrogram(), RATE, 2048)

    def draw(tile):
        return list(analyser.columns(lanes[-1:], range(640 * tile, 640 * (tile + 1)), 8, False, no_progress))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(draw, [2, 0, 3, 1]))
    assert steps.most_passes(audio.shape[1]) < ABOUT_ONCE


def test_playback_does_not_depend_on_room_in_the_cache(steps, audio):
    lane = lanes_of(in_series(*(steps.make(label, WIDE, SEGMENT) for label in "abc")), audio)[-1]
    lane.read(20 * SEGMENT, 20 * SEGMENT + 4096)
    assert steps.analysed == {"a": 13 * SEGMENT, "b": 7 * SEGMENT, "c": SEGMENT}


def test_playback_renders_no_more_than_it_needs_after_a_slow_step(steps, audio):
    lane = lanes_of(in_series(steps.make("slow", WIDE, SEGMENT), steps.make("quick", 9000)), audio)[-1]
    lane.read(0, 4096)
    assert steps.rendered["quick"] == 8192


def test_threads_that_want_one_segment_analyse_it_once(steps, audio):
    lane = lanes_of(in_series(steps.make("a", WIDE, SEGMENT)), audio)[0]
    together, second_analysis = threading.Barrier(4), threading.Barrier(2)

    def wait_for_a_rival():
        with pytest.raises(threading.BrokenBarrierError):
            second_analysis.wait(0.2)

    def read(keep):
        together.wait()
        lane.read(0, 100, Scope(keep))
        together.wait()

    steps.on_analysis = wait_for_a_rival
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read, [True, False] * 2))
    assert steps.analysed["a"] == SEGMENT


def test_two_scans_that_share_a_spool_render_once(steps, audio):
    lanes, spool = lanes_of(in_series(steps.make("a", 9000)), audio), Spool()
    first, second = (np.concatenate(list(scan(lanes, 0, audio.shape[1], spool=spool)), axis=-1) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert steps.most_passes(audio.shape[1]) == 1


def test_a_spool_that_cannot_be_written_costs_only_time(steps, audio, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STEM_WORKBENCH_CACHE", str(tmp_path / "file" / "cache"))
    fitted = steps.make("fitted", 0, fit_spans=spans(0, audio.shape[1], SEGMENT))
    lanes = lanes_of(in_series(steps.make("a", WIDE, SEGMENT), fitted), audio)
    np.testing.assert_allclose(sum(read_whole(lanes)), audio, atol=1e-6)


def test_real_methods_in_series_equal_one_run_after_the_other():
    rate = 8000
    expected = audio = noise(1, 40 * rate)
    methods = [("repet-sim", {"search_s": 4}), ("2dft", {}), ("repet-sim", {"search_s": 6})]
    for method, settings in methods:
        expected = workbench.separate(expected, rate, method, **settings)["background"]
    project = in_series(*(make_separator(*method) for method in methods), stem="background")
    np.testing.assert_array_equal(read_whole(lanes_of(project, audio, rate))[-2], expected)


def wait_for_readers():
    """Once all the scan threads have met here, none is at earlier work."""
    together = threading.Barrier(THREADS)
    list(scan_threads().map(together.wait, [10] * THREADS))


def cancel_once_set(event):
    def progress(fraction):
        if event.is_set():
            raise Cancelled

    return progress


@pytest.mark.parametrize("reader", ["two threads", "one thread", "one read", "fit"])
def test_a_cancellation_stops_a_read_between_segments(steps, audio, reader):
    cancelled, noticed = threading.Event(), threading.Event()
    caller, progress = threading.current_thread(), cancel_once_set(cancelled)

    def cancel_and_be_slow():
        cancelled.set()
        assert threading.current_thread() is caller or noticed.wait(10), "the caller waited for this segment"

    steps.on_analysis = cancel_and_be_slow
    fit_spans = [(20 * SEGMENT, 21 * SEGMENT)] if reader == "fit" else []
    project = in_series(*(steps.make(label, WIDE, SEGMENT) for label in "abc"), steps.make("d", 0, 0, fit_spans))

    def read():
        lanes = lanes_of(project, audio, progress=progress)
        if reader == "one read":
            with cancelled_by(cancelled):
                lanes[-1].read(0, audio.shape[1])
        else:
            list(scan(lanes, 0, audio.shape[1], progress, threads=1 if reader == "one thread" else 2))

    with pytest.raises(Cancelled):
        read()
    noticed.set()
    wait_for_readers()
    assert list(steps.analysed) == ["a"]
    assert steps.analysed["a"] <= 9 * SEGMENT, "at most one segment for each thread"


def test_work_that_one_reader_abandons_is_done_by_the_next(steps, audio):
    lane, cancelled = (
        lanes_of(in_series(*(steps.make(label, WIDE, SEGMENT) for label in "ab")), audio)[-1],
        threading.Event(),
    )
    steps.on_analysis = cancelled.set
    with pytest.raises(Cancelled), cancelled_by(cancelled):
        lane.read(0, 100)
    assert lane.read(0, 100).any()


def test_a_cancellation_reaches_into_a_run_of_a_model(monkeypatch, tmp_path):
    method, runs = register_stand_in(monkeypatch)
    install_gain(tmp_path)
    cancelled, estimate = threading.Event(), method.estimate

    def cancel_between_layers(self, block, progress):
        cancelled.set()
        progress(0.5)
        return estimate(self, block, progress)

    monkeypatch.setattr(method, "estimate", cancel_between_layers)
    lanes = lanes_of(Project.of(method()), noise())
    with pytest.raises(Cancelled):
        list(scan(lanes, 0, RATE, cancel_once_set(cancelled)))
    assert runs == []


def test_nothing_stays_in_memory_after_a_scan(steps, audio):
    lanes = lanes_of(five_mixed_steps(steps), audio)
    read_whole(lanes)
    wait_for_readers()
    gc.collect()
    assert not any(result() is not None for result in steps.results)

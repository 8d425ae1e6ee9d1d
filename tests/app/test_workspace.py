"""The whole live state without Qt: what is heard, the view, the tools and the tick."""

import queue
import threading
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pytest
import soundfile

from tests.app.harness import Harness, gain_in, write_noise
from tests.pretrained import SEGMENT, install_gain, register_stand_in
from tests.support import RATE
from workbench.app import chain
from workbench.app.monitor import Alone, Audition, Binaural, Lanes, Patch, Selection
from workbench.app.toolbox import PAINT_STEP
from workbench.app.waveforms import WaveformPicture
from workbench.app.workspace import Workspace
from workbench.core.parameters import Number
from workbench.methods.failures import MethodError
from workbench.methods.filter_split import FilterSplit
from workbench.methods.paint.method import Paint
from workbench.project.steps import MIXTURE, Input, Region

LOW, HIGH = "step-1/low", "step-1/high"
PATCH = Selection(2000, 9000, (1000.0, 2000.0))


def whole(signal):
    return signal.read(0, signal.length)


class WholeApp(Harness):
    """A harness around a workspace whose clock stands still until the test moves it."""

    def __init__(self):
        self._results, self.now, self.notices = queue.SimpleQueue(), 0.0, []
        self.workspace = Workspace(self._results.put, lambda: self.now)
        self.session, self.documents = self.workspace.session, self.workspace.documents
        self.monitor, self.viewport = self.workspace.monitor, self.workspace.viewport
        self.session.noticed.connect(self.notices.append)

    def wait(self, seconds):
        self.now += seconds
        self.workspace.tick()
        self.settle()


@pytest.fixture
def app(song, monkeypatch):
    """The song is split in two, and `played` holds what the player was last given at a gain above zero."""
    monkeypatch.setattr("workbench.playback.player.Player.prepare", lambda self: None)
    app = WholeApp()
    load = app.monitor.player.load

    def note_and_load(lanes, gains, *rest):
        app.played = [(signal, gains[key]) for key, signal in lanes.items() if gains.get(key)]
        load(lanes, gains, *rest)

    app.monitor.player.load = note_and_load
    app.open(song)
    chain.add_step(app.session, FilterSplit(), (Input(),))
    app.settle()
    yield app
    app.workspace.close()


@pytest.mark.parametrize(
    "choose",
    [
        lambda monitor: monitor.hear(None),
        lambda monitor: monitor.hear(MIXTURE),
        lambda monitor: monitor.solo(1),
        lambda monitor: (monitor.hear(LOW), monitor.select(PATCH), monitor.hear_selection(True)),
    ],
    ids=["lanes", "mixture", "solo", "patch"],
)
def test_the_audible_mix_is_what_the_player_was_given(app, choose):
    app.session.edit(app.session.project.changing_fader(HIGH, gain_db=-6))
    choose(app.monitor)
    app.settle()
    played = sum(gain * whole(signal) for signal, gain in app.played)
    assert played.any()
    np.testing.assert_allclose(whole(app.monitor.audible_mix()(app.session.rendition)), played, atol=1e-6)


def test_each_way_to_hear_returns_to_the_one_before(app):
    monitor = app.monitor
    monitor.hear_binaural(True)
    monitor.hear(LOW)
    monitor.select(PATCH)
    monitor.hear_selection(True)
    assert isinstance(monitor.heard, Patch)
    assert monitor.player.controls.loop == (PATCH.start, PATCH.stop)
    monitor.select(None)
    assert (monitor.heard, monitor.player.controls.loop) == (Alone(LOW), None)
    chain.remove_step(app.session, "step-1")
    app.settle()
    assert monitor.heard == Binaural()


def test_nothing_takes_the_sound_from_a_blind_test(app):
    monitor, stimulus = app.monitor, app.session.rendition.signals[LOW]
    monitor.hold_audition(Audition([stimulus], stimulus, blind_loop=(0, 5000)))
    monitor.select(PATCH)
    monitor.hear_selection(True)
    monitor.hear(MIXTURE)
    app.settle()
    assert (app.played, monitor.player.controls.loop) == ([(stimulus, 1.0)], (0, 5000))
    monitor.hold_audition(None)
    assert monitor.heard == Lanes()


def test_asking_for_a_signal_ends_a_comparison(app):
    comparing = app.workspace.comparing
    comparing.take()
    comparing.switch()
    app.settle()
    assert isinstance(app.monitor.heard, Audition)
    app.monitor.hear(MIXTURE)
    assert (app.monitor.heard, comparing.wanted) == (Alone(MIXTURE), None)


def test_the_view_follows_the_playhead_unless_the_user_has_scrolled_away(app):
    viewport, player = app.viewport, app.monitor.player
    viewport.show(0, 1000)
    player.seek(5000)
    app.wait(0)
    assert viewport.start <= 5000 <= viewport.stop
    viewport.show(15_000, 1000)
    player.seek(6000)
    app.wait(0)
    assert viewport.start == 15_000


def test_the_view_and_the_colours_return_with_the_project_and_are_no_unsaved_work(app, tmp_path):
    app.viewport.compare(True)
    app.viewport.show(300, 4000)
    stored = app.workspace.stored_view()
    app.documents.save(tmp_path / "work.stemproject", stored)
    app.settle()
    app.viewport.compare(False)
    assert app.session.has_unsaved_work
    app.open(app.session.path)
    assert app.workspace.stored_view() == stored
    assert not app.session.has_unsaved_work


def test_a_pane_and_a_waveform_cover_the_view_and_go_with_their_project(app, song, tmp_path):
    pane, picture = app.workspace.panes[0], WaveformPicture(app.workspace.waveforms)
    pane.request(app.session.rendition, 600, {MIXTURE: 80, LOW: 40, HIGH: 0})
    picture.request(MIXTURE, 100, 200, 600, 40)
    app.settle()
    tiles = list(pane.tiles())
    assert pane.complete and tiles[0].start <= 0 and tiles[-1].stop >= RATE // 2
    assert all(LOW in tile.pictures for tile in tiles)
    audio = soundfile.read(song, dtype="float32")[0].T
    np.testing.assert_array_equal(picture.waveform.samples, audio[:, 100:202])
    assert app.workspace.waveforms.peak == np.abs(audio).max()
    app.open(write_noise(tmp_path / "other.wav", seed=1))
    assert not list(pane.tiles())


def test_the_toolbox_paints_into_a_paint_step_for_as_long_as_that_is_selected(app):
    toolbox = app.workspace.toolbox
    chain.add_step(app.session, Paint(), (Input(HIGH),))
    app.settle()
    assert (toolbox.tool, toolbox.destination) == ("brush", PAINT_STEP)
    app.monitor.hear(MIXTURE)
    app.monitor.select(replace(PATCH, start=0, stop=RATE // 10))
    toolbox.move_selection()
    assert [stroke.points for stroke in app.session.project.steps[1].separator.strokes] == [((0, 1000), (0.1, 2000))]
    assert app.monitor.heard == Lanes()
    chain.remove_step(app.session, "step-2")
    assert PAINT_STEP not in (toolbox.destination, *toolbox.destinations)


def test_the_inspector_computes_each_request_once(app):
    inspecting, reports = app.workspace.inspecting, []
    inspecting.arrived.connect(lambda report, step_id: reports.append(report))
    for selection in (PATCH, PATCH, replace(PATCH, address=LOW)):
        app.monitor.select(selection)
        inspecting.request()
        app.settle()
    assert [bool(report.plots) for report in reports] == [True, True]
    assert inspecting.subject.startswith("“low”")


def test_edits_are_kept_for_recovery_a_second_after_the_first(app, monkeypatch):
    kept = []
    monkeypatch.setattr(app.documents, "keep_for_recovery", lambda view: kept.append(gain_in(app.session.project)))
    for gain_db in (-1, -2, -3):
        app.set_gain(gain_db)
        app.wait(0.4)
    app.wait(5)
    assert kept == [-3]


def test_the_tick_notices_a_song_that_has_changed_on_disk(app, song):
    write_noise(song, seed=1, samples=RATE // 4)
    app.wait(1)
    assert not app.notices
    app.wait(3)
    assert song.name in app.told


@pytest.fixture
def slow_method(monkeypatch, tmp_path):
    """A pretrained method whose runs wait for `proceed`. Its `depth` changes the estimates, and its `mix` does not."""
    begun, proceed = threading.Event(), threading.Event()
    stand_in, _ = register_stand_in(monkeypatch)
    install_gain(tmp_path)
    runs = []

    @dataclass(frozen=True)
    class Slow(stand_in):
        depth: Annotated[float, Number("Depth", "", 0, 1)] = 0.5
        mix: Annotated[float, Number("Mix", "", 0, 1, stage="render")] = 0.5

        def estimate(self, block, progress):
            runs.append((self.depth, block.start))
            begun.set()
            proceed.wait()
            progress(0.5)
            return super().estimate(block, progress)

    yield Slow, runs, begun, proceed
    proceed.set()


def test_a_slider_that_leaves_the_estimates_alone_does_not_restart_the_model(app, slow_method):
    method, runs, begun, proceed = slow_method
    chain.add_step(app.session, method(), (Input(),))
    app.settle(until=begun.is_set)
    before = app.session.rendition
    chain.tune(app.session, "step-2", {"mix": 0.7})
    app.settle(until=lambda: app.session.rendition is not before)
    proceed.set()
    app.settle()
    assert sorted(runs) == [(0.5, 0), (0.5, SEGMENT)]


def test_the_model_also_runs_ahead_for_the_settings_of_a_region(app, slow_method):
    method, runs, _, proceed = slow_method
    proceed.set()
    chain.add_step(app.session, method(), (Input(),))
    app.session.edit(app.session.project.changing_step("step-2", regions=(Region(0.1, 0.2, {"depth": 1.0}),)))
    app.settle()
    assert app.workspace.inference.is_ready(0, RATE // 2)
    assert (1.0, 0) in runs


def test_a_method_that_fails_in_an_audition_stops_playback_and_says_so(app):
    player, signal = app.monitor.player, app.session.rendition.mixture
    app.monitor.hold_audition(Audition([signal], signal))
    player.controls = replace(player.controls, playing=True)
    player._failure = MethodError(FilterSplit(), "render", "late", "a node of the snapshot")
    app.wait(0)
    assert "filter-split failed in render: late" in app.told
    assert not app.monitor.playing

"""The selection, the loop and the playhead come back, whatever happened in between."""

from dataclasses import replace

import pytest

from tests.app.harness import write_noise
from tests.loopback import wait_until
from workbench.app.monitor import Monitor, Selection
from workbench.app.resuming import Resuming
from workbench.methods.ica.method import Ica
from workbench.project.model import Project

LOOP = Selection(2000, 9000, (100.0, 900.0))


@pytest.fixture
def new_listener(new_app, monkeypatch):
    """Makes sessions that also listen, though never through a sound device."""
    monkeypatch.setattr("workbench.playback.player.Player.prepare", lambda self: None)
    made = []

    def make(*paths):
        app = new_app()
        app.monitor = Monitor(app.session)
        app.resuming = Resuming(app.session, app.monitor)
        made.append(app)
        if paths:
            app.open(*paths)
        return app

    yield make
    for app in made:
        app.monitor.player.close()


def save(app, path):
    app.documents.save(path, app.resuming.stored())
    app.settle()


def loop(app, selection):
    app.monitor.select(selection)
    app.monitor.set_looping(True)


@pytest.fixture
def fitting(new_listener, song, tmp_path):
    """A reopened project whose step is not fitted yet, and the selection in that step's lane that it was saved with."""
    app = new_listener(song)
    app.session.edit(replace(app.session.project, steps=Project.of(Ica()).steps))
    app.settle()
    loop(app, selection := replace(LOOP, address=app.session.rendition.lanes[0]))
    app.monitor.player.seek(5000)
    save(app, tmp_path / "work.stemproject")
    again = new_listener()
    again.documents.open([tmp_path / "work.stemproject"])
    again.settle(until=lambda: again.session.rendition)
    assert selection.address not in again.session.rendition.lanes
    return again, selection


def test_playing_while_a_reopened_project_is_fitted_plays_its_loop(fitting):
    app, selection = fitting
    app.monitor.toggle_play()
    assert (app.monitor.player.controls.loop, app.monitor.player.position) == ((2000, 9000), 5000)
    app.settle()
    assert (app.monitor.selection, app.monitor.looping, app.session.has_unsaved_work) == (selection, True, False)


def test_a_reopened_selection_keeps_its_lane_when_decoding_ends_before_the_first_sound(fitting, new_listener):
    app, selection = new_listener(), fitting[1]
    app.documents.open([fitting[0].session.path])
    app.settle(until=lambda: app.session.project.sources)
    wait_until(lambda: not app.session.fitting.busy)
    app.session.refresh()
    wait_until(lambda: not app.session.fitting.busy)
    app.settle()
    assert app.monitor.selection == selection


def test_a_selection_made_while_a_reopened_project_is_fitted_stays(fitting):
    app, _ = fitting
    app.monitor.select(Selection(100, 700))
    app.settle()
    assert app.monitor.selection == Selection(100, 700)


def test_a_cleared_or_replaced_selection_can_be_had_back(new_listener, song):
    app = new_listener(song)
    loop(app, LOOP)
    for successor in (None, Selection(100, 700)):
        app.monitor.select(successor)
        app.set_gain(-3)
        app.settle()
        app.monitor.restore_selection()
        assert app.monitor.player.controls.loop == (2000, 9000)


def test_moving_only_the_loop_of_a_project_is_work_that_survives_a_kill(new_listener, song, tmp_path):
    app = new_listener(song)
    save(app, tmp_path / "work.stemproject")
    app.monitor.player.seek(5000)
    assert not app.session.has_unsaved_work
    loop(app, LOOP)
    assert app.session.has_unsaved_work
    app.documents.keep_for_recovery(app.resuming.stored())
    app.settle()
    app.die()
    later = new_listener()
    later.restore_abandoned()
    assert (later.monitor.selection, later.monitor.looping) == (LOOP, True)


def test_a_song_without_a_project_gets_its_loop_back_and_asks_nothing(new_listener, song, tmp_path):
    app = new_listener(song)
    loop(app, LOOP)
    assert not app.session.has_unsaved_work
    app.close()
    later = new_listener(write_noise(tmp_path / "another.wav"))
    assert later.monitor.selection is None
    later.open(song)
    assert (later.monitor.selection, later.monitor.looping, later.session.has_unsaved_work) == (LOOP, True, False)


def test_reloading_keeps_the_loop(new_listener, song):
    app = new_listener(song)
    loop(app, LOOP)
    write_noise(song, seed=1)
    app.watch_files()
    app.choose("Reload")
    assert (app.monitor.selection, app.monitor.player.controls.loop) == (LOOP, (2000, 9000))

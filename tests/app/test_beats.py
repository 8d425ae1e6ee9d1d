"""The beat grid follows the audio that is open."""

import threading

from tests.app.harness import write_noise
from workbench.app.beats import Beats
from workbench.app.monitor import Monitor
from workbench.app.viewport import Viewport
from workbench.project.beat_grid import BeatGrid


def wait_for_grid(app, beats):
    """The session is not busy while the beat is sought, since nothing waits for that."""
    while beats.is_finding:
        app.settle()


def test_the_old_grid_goes_as_soon_as_other_audio_is_reloaded(app, song, monkeypatch):
    grids, may_find = iter([BeatGrid((0.1, 0.6)), BeatGrid((0.2, 0.5))]), threading.Semaphore(1)
    monkeypatch.setattr("workbench.app.beats._find", lambda *_: may_find.acquire(timeout=30) and next(grids))
    monitor = Monitor(app.session)
    beats = Beats(app.session, monitor, Viewport(app.session, monitor))
    beats.find()
    wait_for_grid(app, beats)
    write_noise(song, seed=1, samples=30_000)
    app.watch_files()
    app.watch_files()
    app.choose("Reload")
    assert beats.is_finding
    may_find.release()
    wait_for_grid(app, beats)
    assert beats.grid == BeatGrid((0.2, 0.5))
    monitor.player.close()


def test_a_found_grid_is_there_at_once_when_the_project_is_opened_again(app, new_app, tmp_path, monkeypatch):
    grids = iter([BeatGrid((0.1, 0.6))])
    monkeypatch.setattr("workbench.app.beats._find", lambda *_: next(grids))
    later = new_app()
    monitors = [Monitor(each.session) for each in (app, later)]
    first, second = (
        Beats(each.session, monitor, Viewport(each.session, monitor))
        for each, monitor in zip((app, later), monitors, strict=True)
    )
    first.find()
    wait_for_grid(app, first)
    app.documents.save(tmp_path / "song.stemproject", first.stored())
    app.settle()
    later.open(tmp_path / "song.stemproject")
    second.find()
    assert (second.grid, second.is_corrected) == (BeatGrid((0.1, 0.6)), False)
    for monitor in monitors:
        monitor.player.close()


def test_a_long_recording_waits_until_its_beat_is_needed(app, monkeypatch):
    searches = []
    monkeypatch.setattr("workbench.app.beats._find", lambda *_: searches.append(1) or BeatGrid((0.1, 0.6)))
    monitor = Monitor(app.session)
    beats = Beats(app.session, monitor, Viewport(app.session, monitor))
    beats.find(longest_s=0.01)
    app.settle()
    assert (searches, beats.is_finding, beats.can_snap) == ([], False, True)
    beats.snap_to("bars")
    wait_for_grid(app, beats)
    assert beats.grid == BeatGrid((0.1, 0.6))
    monitor.player.close()

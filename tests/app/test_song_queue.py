"""One chain on many songs: in the queue, and on the next song that is opened."""

import threading

import numpy as np
import pytest
import soundfile

import workbench
from tests.app.harness import write_noise
from workbench.app.chain import add_step
from workbench.app.monitor import Monitor
from workbench.app.song_queue import SongQueue
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.methods.filter_split import FilterSplit
from workbench.methods.paint.method import Paint
from workbench.project.steps import Input, Region
from workbench.tasks.export import Destination


@pytest.fixture
def queue(app):
    monitor = Monitor(app.session)
    queue = SongQueue(app.session, monitor)
    app.documents.many_songs.connect(queue.add)
    add_step(app.session, FilterSplit(cutoff_hz=900), (Input(),))
    app.settle()
    yield queue
    monitor.player.close()


@pytest.fixture
def album(tmp_path):
    return [write_noise(tmp_path / "album" / f"{title}.wav", seed) for seed, title in enumerate(["Dawn", "Dusk"], 1)]


@pytest.fixture
def out(tmp_path):
    return Destination(tmp_path / "out", template="{song} - {stem}", keep_both=True)


def states(queue):
    return [entry.state for entry in queue.entries]


def assert_plainly_split(song, low):
    expected = workbench.separate(*workbench.load(song), "filter-split", cutoff_hz=900)["low"]
    np.testing.assert_allclose(soundfile.read(low)[0].T, expected, atol=1e-6)


def work_by_hand(app):
    project = app.session.project.changing_step("step-1", regions=(Region(0, 0.3, off=True),))
    app.session.edit(project)
    add_step(app.session, Paint(), (Input("step-1/high"),))
    app.settle()


def test_each_song_of_a_dropped_folder_gets_its_files_or_its_error(app, queue, album, out):
    (album[0].parent / "Broken.mp3").write_text("no audio")
    app.open(album[0].parent)
    app.answer("queue")
    queue.start(out)
    app.open(album[1])  # The queue outlives the project that it was started from.
    assert states(queue) == ["failed", "done", "done"]
    assert "Broken.mp3" in queue.entries[0].message and "2 done, 1 failed" in app.told
    for song in album:
        assert_plainly_split(song, out.folder / f"{song.stem} - low.wav")


def test_a_cancelled_song_leaves_no_files_and_can_be_started_again(app, queue, album, out):
    queue.add(album)
    app.settle()
    held = threading.Event()
    queue.jobs.add(Job(lambda _: held.wait(30)))
    queue.start(out)
    queue.cancel(queue.entries[:1])
    held.set()
    app.settle()
    assert (states(queue), len(list(out.folder.iterdir()))) == (["cancelled", "done"], 2)
    queue.start(out)
    app.settle()
    assert (states(queue), len(list(out.folder.iterdir()))) == (["done", "done"], 4)


def test_a_song_is_stopped_while_it_is_being_written(app, queue, album, out, monkeypatch):
    monkeypatch.setattr("workbench.io.encoding.encoder.AudioWriter.write", lambda *_: queue.cancel())
    queue.add(album)
    app.settle()
    out.folder.mkdir()
    queue.start(Destination(out.folder, template="{song}/{stem}"))
    app.settle()
    assert (states(queue), list(out.folder.iterdir())) == (["cancelled", "cancelled"], [])


def test_songs_of_one_name_get_files_of_their_own(app, queue, album, out, tmp_path):
    queue.add([album[0], other := write_noise(tmp_path / "live" / "Dawn.wav", 7)])
    app.settle()
    with pytest.raises(WorkbenchError, match=r"need \{song\}"):
        queue.start(Destination(out.folder, overwrite=True))
    queue.start(out)
    app.settle()
    assert_plainly_split(other, out.folder / "Dawn-2 - low.wav")


def test_what_was_drawn_applies_to_the_open_song_alone(app, queue, song, album, out):
    work_by_hand(app)
    queue.add([song, album[0]])
    app.settle()
    queue.start(out)
    app.settle()
    own, other = (entry.files for entry in queue.entries)
    assert (len(own), len(other)) == (3, 2)
    assert not soundfile.read(out.folder / f"{song.stem} - low.wav")[0][1000:10_000].any()
    assert_plainly_split(album[0], out.folder / "Dawn - low.wav")


def test_the_next_song_can_keep_the_chain_without_what_was_drawn(app, queue, album):
    work_by_hand(app)
    app.documents.keeps_chain = True
    app.open(album[0])
    (step,) = app.session.project.steps
    assert (step.separator, step.regions) == (FilterSplit(cutoff_hz=900), ())
    assert "the regions of step 1" in app.told and "drawn by hand" in app.told
    assert not app.session.has_unsaved_work
    app.documents.keeps_chain = False
    app.open(album[1])
    assert not app.session.project.steps


def test_karaoke_without_vocals_is_refused_before_any_song_is_separated(app, queue, album, out):
    queue.add(album)
    app.settle()
    with pytest.raises(WorkbenchError, match="needs a stem called “vocals”"):
        queue.start(out, "karaoke")
    assert states(queue) == ["listed", "listed"]

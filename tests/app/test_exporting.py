"""What the window's exports write, and when they refuse."""

import numpy as np
import pytest
import soundfile

from tests.labelled import COVER, TAGS, TEN_HOURS, broadcast_wav, probe, tagged
from tests.support import RATE, noise
from workbench.app.chain import add_step, tune
from workbench.app.exporting import Exporting
from workbench.app.monitor import Monitor, Selection
from workbench.engine.rendition import Rendition
from workbench.io.encoding.choice import Encoding
from workbench.methods.filter_split import FilterSplit
from workbench.methods.ica.method import Ica
from workbench.project.steps import Input
from workbench.spatial.signals import stage_mix
from workbench.spatial.virtual_room import VirtualRoom
from workbench.tasks.export import Destination


@pytest.fixture
def split(new_app):
    """Opens files and splits them. The harness gets an `exporting`."""
    players = []

    def open_and_split(*paths, separator=None):
        app = new_app()
        app.monitor = Monitor(app.session)
        players.append(app.monitor.player)
        app.exporting = Exporting(app.session, app.monitor)
        app.open(*paths)
        add_step(app.session, separator or FilterSplit(), (Input(),))
        app.settle()
        return app

    yield open_and_split
    for player in players:
        player.close()


def export(app, folder, choose=Rendition.stems, format="wav", span=None):
    """The outcome, or None if the export failed."""
    outcomes = []
    app.exporting.audio(choose, Destination(folder, Encoding(format)), span, outcomes.append, pytest.fail)
    app.settle()
    return outcomes[0] if outcomes else None


def drag(app):
    paths = []
    app.exporting.for_dragging(app.session.rendition.lanes[0], paths.append)
    app.settle()
    return paths[0] if paths else None


def titles(paths):
    return sorted(probe(path).tags["title"] for path in paths)


def test_all_that_the_window_writes_has_the_tags_of_the_song(split, tmp_path):
    app = split(tagged(tmp_path / "song.mp3", cover=COVER))
    heard = app.monitor.audible_mix()
    paths = [
        *export(app, tmp_path / "stems", format="flac").paths,
        *export(app, tmp_path, lambda rendition: {"mix": heard(rendition)}, "mp3").paths,
        *export(app, tmp_path, lambda rendition: {"binaural": stage_mix(rendition)}, "ogg").paths,
        drag(app),
    ]
    assert titles(paths) == [f"Jóga ({name})" for name in ("binaural", "high", "low", "low", "mix")]
    assert {(probe(path).tags["artist"], probe(path).cover) for path in paths} == {("Björk", COVER)}


def test_a_virtual_recording_has_the_tags_of_the_song(split, tmp_path):
    app = split(tagged(tmp_path / "song.flac"))
    lanes = list(app.session.rendition.lanes)
    app.exporting.recording(VirtualRoom(reverberation_s=0), lanes, tmp_path / "take", lambda: None)
    app.settle()
    assert titles((tmp_path / "take").iterdir()) == ["Jóga (high)", "Jóga (low)", "Jóga (mixture)"]


def test_a_folder_of_stems_passes_on_the_title_of_its_song(split, tmp_path):
    paths = [tagged(tmp_path / f"{name}.flac", {**TAGS, "title": f"Jóga ({name})"}) for name in ("bass", "drums")]
    assert titles(export(split(*paths), tmp_path / "out").paths) == ["Jóga (high)", "Jóga (low)"]


@pytest.mark.parametrize(("span", "expected"), [(None, TEN_HOURS), ((12_345, 20_000), TEN_HOURS + 12_345)])
def test_the_time_reference_is_that_of_the_first_exported_sample(split, tmp_path, span, expected):
    outcome = export(split(broadcast_wav(tmp_path / "take.wav")), tmp_path / "out", span=span)
    assert [probe(path).tags["time_reference"] for path in outcome.paths] == [str(expected)] * 2


def test_nothing_is_written_while_a_step_cannot_run(split, tmp_path):
    soundfile.write(tmp_path / "mono.wav", noise(1, RATE // 2).T, RATE)
    app = split(tmp_path / "mono.wav")
    add_step(app.session, Ica(), (Input(app.session.rendition.lanes[0]),))
    app.settle()
    (problem,) = app.session.rendition.problems()
    assert export(app, tmp_path / "out", lambda rendition: {"mix": rendition.mixture}) is None
    assert (export(app, tmp_path / "out"), drag(app)) == (None, None)
    assert app.told.count(problem) == 3
    assert not (tmp_path / "out").exists()


def test_a_dragged_file_is_reused_only_while_it_holds_the_stem(split, song):
    app = split(song)
    first = drag(app)
    stem = soundfile.read(first)[0]
    assert drag(app) == first

    soundfile.write(first, stem[::-1], RATE, "FLOAT")  # As a DAW edits in place.
    second = drag(app)
    np.testing.assert_array_equal(soundfile.read(second)[0], stem)
    np.testing.assert_array_equal(soundfile.read(first)[0], stem[::-1])

    tune(app.session, app.session.project.steps[0].id, {"cutoff_hz": 3000})
    assert soundfile.read(drag(app))[0].std() > 2 * stem.std()
    np.testing.assert_array_equal(soundfile.read(second)[0], stem)


def test_a_dragged_file_holds_the_time_of_the_selection(split, song):
    app = split(song)
    whole = soundfile.read(drag(app))[0]
    app.monitor.select(Selection(4410, 13_230))
    part = drag(app)
    assert part.name == f"{song.stem} - low (0.10 to 0.30 s).wav"
    np.testing.assert_allclose(soundfile.read(part)[0], whole[4410:13_230], atol=1e-6)


def test_a_song_that_was_replaced_on_disk_is_dragged_out_anew(split, song):
    before = soundfile.read(drag(split(song)))[0]
    soundfile.write(song, -soundfile.read(song)[0], RATE, "FLOAT")
    np.testing.assert_allclose(soundfile.read(drag(split(song)))[0], -before, atol=1e-6)

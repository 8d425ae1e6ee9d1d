"""Opening, exporting, saving and recovering in the window."""

import time

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

import workbench
from tests.support import RATE, demo
from tests.ui.gestures import LEFT, PLAIN, banners, click, click_text, drag, lane_names, pick, press, type_into
from workbench.app.monitor import Patch, Selection
from workbench.engine.jobs import Job
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.project.steps import MIXTURE
from workbench.ui.panels.virtual_room import VirtualRoomDialog


@pytest.fixture
def split(window, settle):
    window.separate.add_step(Hpss)
    settle(window)
    return window


@pytest.fixture
def answer(monkeypatch):
    """Sets what the next file dialogs and questions are answered with."""

    def set_answer(*paths, button=QMessageBox.StandardButton.Discard):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(paths[0]), ""))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: (list(map(str, paths)), ""))
        monkeypatch.setattr(QMessageBox, "exec", lambda _: button)

    return set_answer


def test_the_empty_window_opens_the_demo_with_its_true_stems(new_window, settle):
    window = new_window()
    click_text(window, "Try the demo")
    settle(window)
    assert lane_names(window) == ["drums", "bass", "rest"]
    window.docks["Sources"].bring_up()
    settle(window)
    click(window.sources.groups["reference"].in_lanes)
    settle(window)
    assert lane_names(window) == ["bass", "drums", "flute", "glockenspiel", "piano"]


def test_stems_keep_their_colours_when_the_project_is_opened_again(split, settle, tmp_path):
    workspace = split.workspace

    def colours():
        settle(split)
        return [workspace.colours.of(lane) for lane in workspace.session.rendition.lanes]

    split.separate.add_step(FilterSplit)
    before = colours()
    workspace.documents.save(tmp_path / "song.stemproject", workspace.stored_view())
    settle(split)
    workspace.documents.open([tmp_path / "song.stemproject"])
    assert colours() == before


def test_a_dropped_file_opens_and_a_bad_one_leaves_the_work_alone(split, settle, answer, tmp_path):
    def drop(path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        split.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        settle(split)

    answer()
    (tmp_path / "letter.wav").write_text("Dear all")
    drop(tmp_path / "letter.wav")
    assert ("letter.wav" in banners(split), lane_names(split)) == (True, ["harmonic", "percussive"])
    (tmp_path / "cut.wav").write_bytes((tmp_path / "song.wav").read_bytes()[:400_000])
    drop(tmp_path / "cut.wav")
    assert ("cut.wav" in banners(split), lane_names(split)) == (True, [])
    assert split.workspace.viewport.length == pytest.approx(50_000, abs=20)
    assert split.files.recent[0] == tmp_path / "cut.wav"


def test_exported_stems_ignore_the_faders_and_replace_only_when_agreed(split, settle, song, tmp_path):
    (tmp_path / "harmonic.wav").write_text("precious")
    press(split, "Ctrl+E")
    type_into(split.export.folder.edit, str(tmp_path))
    settle(split)
    assert "harmonic.wav" in split.export.message.text()
    assert ((tmp_path / "harmonic.wav").read_text(), (tmp_path / "percussive.wav").exists()) == ("precious", False)
    click_text(split.export, "Replace")
    settle(split)
    for name, stem in workbench.separate(*workbench.load(song), "hpss").items():
        np.testing.assert_allclose(workbench.load(tmp_path / f"{name}.wav")[0], stem, atol=1e-6)


def test_the_audible_mix_of_a_selection_is_exported_without_clipping(split, settle, song, tmp_path):
    session = split.workspace.session
    session.edit(
        session.project.soloing(None)
        .changing_fader("step-1/harmonic", gain_db=12, solo=True)
        .changing_fader("step-1/percussive", gain_db=12, solo=True)
    )
    split.workspace.monitor.select(Selection(1000, 90_000))
    split.export.present()
    settle(split)
    split.export.range.passage.click()
    for picker, value in ((split.export.what, "mix"), (split.export.format, "flac")):
        pick(picker, value)
    type_into(split.export.folder.edit, str(tmp_path / "new"))
    settle(split)
    mix, original = workbench.load(tmp_path / "new" / "mix.flac")[0], workbench.load(song)[0][:, 1000:90_000]
    np.testing.assert_allclose(mix, original * np.abs(mix).max() / np.abs(original).max(), atol=1e-5)
    assert "turned down" in banners(split)


def test_a_stem_is_dragged_out_as_a_whole_file(split, settle, song, monkeypatch):
    dragged = []
    monkeypatch.setattr("workbench.ui.timeline.header.drag_file", lambda source, session, path: dragged.append(path))
    drag(split.timeline.rows["step-1/percussive"].header.handle, (3, 3), (40, 40))
    settle(split)
    assert dragged[0].name == "song - percussive.wav"
    expected = workbench.separate(*workbench.load(song), "hpss")["percussive"]
    np.testing.assert_allclose(workbench.load(dragged[0])[0], expected, atol=1e-6)


def test_the_picture_is_exported(window, settle, answer, tmp_path):
    answer(tmp_path / "figure")
    window.menus.actions["Export the spectrogram as a picture…"].trigger()
    settle(window)
    assert QImage(tmp_path / "figure.png").width() == 2000


def test_the_picture_is_coloured_by_stem_as_the_lane_is(split, settle, answer, tmp_path):
    pictures = []
    for by_stem in (True, False):
        split.workspace.viewport.restyle(by_stem=by_stem)
        answer(tmp_path / f"{by_stem}.png")
        split.menus.actions["Export the spectrogram as a picture…"].trigger()
        settle(split)
        pictures.append(QImage(tmp_path / f"{by_stem}.png").scaled(100, 50))
    for address in split.workspace.session.rendition.lanes:
        hue = QColor(split.workspace.colours.of(address)).hue()
        coloured, plain = (
            sum(abs(picture.pixelColor(x, y).hue() - hue) < 5 for x in range(100) for y in range(50))
            for picture in pictures
        )
        assert coloured > plain + 100


def test_closing_asks_and_the_saved_project_opens_as_it_was(split, new_window, settle, answer, tmp_path, qtbot):
    viewport = split.workspace.viewport
    viewport.change_view(0, {"scale": "mel"})
    viewport.show(5000, 40_000)
    split.workspace.monitor.select(selection := Selection(6000, 30_000, (100.0, 900.0), "step-1/percussive"))
    split.workspace.monitor.player.seek(7000)
    press(split, "L")
    press(split, "G")
    answer(button=QMessageBox.StandardButton.Cancel)
    assert not split.close()
    answer(tmp_path / "work", button=QMessageBox.StandardButton.Save)
    split.close()
    qtbot.waitUntil(split.isHidden)

    again = new_window()
    again.files.open_paths(again.files.recent[:1])
    settle(again)
    before, after = split.workspace.session.project, again.workspace.session.project
    assert (after.steps, after.faders, again.workspace.viewport.stored()) == (
        before.steps,
        before.faders,
        viewport.stored(),
    )
    assert (again.workspace.session.has_unsaved_work, banners(again)) == (False, "")
    heard = again.workspace.monitor
    assert (heard.selection, heard.player.position, heard.looping, heard.binaural) == (selection, 7000, True, True)

    again.workspace.viewport.zoom(0.5, 0)
    assert not again.workspace.session.has_unsaved_work
    again.workspace.viewport.change_view(0, {"scale": "linear"})
    assert again.windowTitle().startswith("work •")
    press(again, "Ctrl+S")
    settle(again)
    assert not again.workspace.session.has_unsaved_work


def test_moved_audio_is_located_and_changed_audio_is_noticed(split, settle, answer, song, tmp_path):
    answer(tmp_path / "work.stemproject")
    press(split, "Ctrl+S")
    settle(split)
    song.unlink()
    soundfile.write(tmp_path / "elsewhere.wav", demo(seconds=1).T, RATE)
    split.files.open_paths([tmp_path / "work.stemproject"])
    settle(split)
    answer(tmp_path / "elsewhere.wav")
    click_text(split.banners, "Locate…")
    settle(split)
    assert (split.workspace.viewport.length, lane_names(split)) == (RATE, ["harmonic", "percussive"])
    assert "has changed" in banners(split)
    assert split.workspace.session.has_unsaved_work


def test_work_left_by_a_killed_window_is_offered(split, new_window, settle, qtbot):
    split.workspace.documents.keep_for_recovery({})
    settle(split)
    split.workspace.documents._recovery._lock.release()  # As the system does when a process dies.
    again = new_window()
    settle(again)
    click_text(again.banners, "Restore")
    settle(again)
    assert (lane_names(again), again.workspace.session.has_unsaved_work) == (["harmonic", "percussive"], True)


def test_a_late_imported_stem_is_reported_and_aligned(window, settle, answer, tmp_path):
    drums = demo("drums", seconds=4)
    soundfile.write(tmp_path / "their drums.wav", np.pad(drums, ((0, 0), (1105, 0))).T, RATE, "FLOAT")
    answer(tmp_path / "their drums.wav")
    window.menus.actions["Import stems…"].trigger()
    settle(window)
    assert lane_names(window) == ["their drums"]
    assert ("25.1 ms late" in banners(window), "25.1 ms longer" in banners(window)) == (True, True)
    click_text(window.banners, "Align")
    settle(window)
    signals = window.workspace.session.rendition.signals
    np.testing.assert_array_equal(signals["imported-1"].read(0, signals[MIXTURE].length), drums)


def test_without_a_sound_device_the_window_says_so_and_offers_to_reconnect(window, qtbot):
    player = window.workspace.monitor.player
    player.choice = type(player.choice)("a device that nobody has")
    press(window, "Space")
    qtbot.waitUntil(lambda: "keeps working" in banners(window), timeout=20_000)
    assert not window.workspace.monitor.playing
    click_text(window.banners, "Reconnect")
    assert player.device_problem == ""


def test_microphone_files_open_as_the_channels_of_one_mixture(window, settle, answer, tmp_path):
    channels = np.concatenate([demo(seconds=1), demo("drums", seconds=1)[:1]])
    paths = [tmp_path / f"mic {number}.wav" for number in (1, 2, 10)]
    for path, channel in zip(paths, channels, strict=True):
        soundfile.write(path, channel, RATE, "FLOAT")
    answer(*sorted(paths))
    window.menus.actions["Open microphone files…"].trigger()
    settle(window)
    answer(tmp_path / "array.stemproject")
    window.files.save()
    settle(window)
    window.files.open_paths([tmp_path / "array.stemproject"])
    settle(window)
    np.testing.assert_array_equal(window.workspace.session.rendition.mixture.read(0, RATE), channels)
    assert banners(window) == ""


def test_a_virtual_recording_opens_with_its_images_as_references(split, settle, answer, tmp_path):
    answer()
    split.menus.actions["Record in a virtual room…"].trigger()
    dialog = split.findChild(VirtualRoomDialog)
    type_into(dialog.form.controls["distance_m"].field, "12")
    assert ("do not fit" in dialog.problem.text(), dialog.record.isEnabled()) == (True, False)
    type_into(dialog.form.controls["distance_m"].field, "1")
    dialog.folder.edit.setText(str(tmp_path / "room"))
    click(dialog.record)
    settle(split)
    rendition = split.workspace.session.rendition
    images = {rendition.name(source.id): rendition.signals[source.id] for source in rendition.project.sources[1:]}
    assert (list(images), rendition.mixture.channels) == (["harmonic", "percussive"], 3)
    np.testing.assert_allclose(
        sum(image.read(0, RATE) for image in images.values()), rendition.mixture.read(0, RATE), atol=1e-6
    )


def test_agreeing_to_replace_covers_only_the_files_that_were_named(split, settle, tmp_path):
    for name in ("harmonic", "precious"):
        (tmp_path / f"{name}.wav").write_text("old")
    split.export.present()
    type_into(split.export.folder.edit, str(tmp_path))
    settle(split)
    session = split.workspace.session
    session.edit(session.project.renaming("step-1/percussive", "precious"))
    click_text(split.export, "Replace")
    settle(split)
    assert ((tmp_path / "precious.wav").read_text(), "precious.wav" in split.export.message.text()) == ("old", True)


def test_an_export_takes_the_newest_chain_and_outlives_its_project(split, settle, song, tmp_path):
    split.export.present()
    split.export.folder.edit.setText(str(tmp_path / "out"))
    split.separate.add_step(FilterSplit)
    split.workspace.session.exports.add(Job(lambda _: time.sleep(0.3), lambda _: None))
    click(split.export.start)
    split.workspace.documents.open([song])
    settle(split)
    assert sorted(path.stem for path in (tmp_path / "out").iterdir()) == ["high", "low", "percussive"]


def test_the_audible_mix_is_the_selected_patch_while_that_is_heard(split, settle, tmp_path):
    monitor = split.workspace.monitor
    monitor.select(Selection(RATE, 2 * RATE, (1000, 2000)))
    monitor.heard = Patch()
    split.export.present()
    pick(split.export.what, "mix")
    type_into(split.export.folder.edit, str(tmp_path))
    settle(split)
    mix = workbench.load(tmp_path / "mix.wav")[0][0]
    power = np.abs(np.fft.rfft(mix[RATE : 2 * RATE])) ** 2
    assert (mix[:RATE].any(), power[900:2100].sum() > 0.99 * power.sum()) == (False, True)


def test_saving_takes_a_value_being_typed_and_remembers_the_audio_that_was_heard(split, settle, answer, song, tmp_path):
    field = split.separate.cards["step-1"].form.controls["percussive_hz"].field
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "555")
    soundfile.write(song, demo(seconds=1).T, RATE)
    answer(tmp_path / "work.stemproject")
    split.files.save()
    settle(split)
    split.files.open_paths([tmp_path / "work.stemproject"])
    settle(split)
    assert (split.workspace.session.project.steps[0].separator.percussive_hz, "has changed" in banners(split)) == (
        555,
        True,
    )


def test_playback_follows_when_one_more_stem_raises_the_rate(window, settle, tmp_path):
    for name, rate in (("bass", RATE), ("other", RATE), ("fine", 96_000)):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(rate), rate)
    window.workspace.documents.open([tmp_path / "bass.wav", tmp_path / "other.wav"])
    settle(window)
    window.workspace.monitor.player.seek(5000)
    window.workspace.documents.add_stems([tmp_path / "fine.wav"], "reference")
    settle(window)
    player = window.workspace.monitor.player
    assert (player.rate, player.position) == (96_000, 0), "the device must have been given up and the transport reset"


def test_an_input_that_changes_or_vanishes_while_open_is_noticed(split, settle, song):
    soundfile.write(song, demo(seconds=1).T, RATE)
    split.workspace.documents.watch_files()
    settle(split)
    assert ("changed on disk" in banners(split), split.workspace.viewport.length) == (True, 4 * RATE)
    click_text(split.banners, "Reload")
    settle(split)
    assert (split.workspace.viewport.length, lane_names(split)) == (RATE, ["harmonic", "percussive"])
    song.unlink()
    split.workspace.documents.watch_files()
    settle(split)
    assert "deleted" in banners(split)

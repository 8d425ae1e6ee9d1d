"""The stage's buttons in the transport bar and the export panel."""

import numpy as np
import soundfile

import workbench
from tests.ui.gestures import click, click_text, pick
from workbench.methods.filter_split import FilterSplit
from workbench.project.steps import MIXTURE


def test_binaural_is_one_of_the_ways_to_hear(window, qtbot):
    transport, player = window.transport, window.workspace.monitor.player
    transport.binaural.click()
    qtbot.waitUntil(lambda: player.controls.scene is not None, timeout=20_000)
    assert (transport.binaural.isChecked(), transport.mixture.isChecked()) == (True, False)
    qtbot.waitUntil(lambda: not window.stage.map.visibleRegion().isEmpty())
    transport.mixture.click()
    assert (transport.binaural.isChecked(), transport.mixture.isChecked()) == (False, True)
    assert player.controls.scene is None


def test_the_binaural_export_equals_spatialize(window, qtbot, song, tmp_path):
    window.workspace.cast.move(MIXTURE, {"azimuth_deg": 70, "orbit_deg_s": 45})
    window.export.present()
    window.export.what.choose("binaural")
    window.export.folder.edit.setText(str(tmp_path / "out"))
    window.export.start.click()
    qtbot.waitUntil((tmp_path / "out" / "binaural.wav").exists, timeout=20_000)
    audio, rate = workbench.load(song)
    expected = workbench.spatialize([(audio, 70, 0, 1.5, 60, 45)], rate)
    np.testing.assert_allclose(soundfile.read(tmp_path / "out" / "binaural.wav")[0].T, expected, atol=1e-5)


def test_a_solo_that_silences_the_others_is_pointed_out_on_the_stage_and_before_an_export(window, settle):
    window.separate.add_step(FilterSplit)
    settle(window)
    click(window.separate.solo)
    window.transport.binaural.click()
    window.export.present()
    settle(window)
    pick(window.export.what, "binaural")
    assert window.export.makeup.text() == "With low. Without high."
    click_text(window.stage, "Hear all")
    settle(window)
    assert (window.export.makeup.text(), window.stage.soloed.isVisible()) == ("With low, high.", False)

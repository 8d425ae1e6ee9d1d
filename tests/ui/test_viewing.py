"""Working in the picture."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QComboBox
from scipy import ndimage

from tests.loopback import Recorder
from tests.support import RATE, tone
from tests.ui.gestures import click, drag, pick, press, wheel
from workbench.project.steps import MIXTURE
from workbench.spectrograms.inspector import INSPECTIONS
from workbench.spectrograms.settings import QUANTITIES, SCALES
from workbench.ui.timeline.strip import GUTTER


def lane(window, side=0):
    return window.timeline.rows[MIXTURE].strips[side]


def brightness(strip):
    image = strip.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)[:, GUTTER + 2 : image.width()].copy()


@pytest.fixture
def show(new_window, settle, tmp_path):
    def open_audio(audio, rate=RATE):
        soundfile.write(tmp_path / "audio.wav", audio.T, rate, "FLOAT")
        window = new_window()
        window.workspace.documents.open([tmp_path / "audio.wav"])
        settle(window)
        return window

    return open_audio


def test_all_twenty_bursts_in_ten_minutes_are_on_screen(show):
    audio = np.zeros((1, 600 * 8000), np.float32)
    for start in (np.arange(20) * 30 + np.random.default_rng(0).uniform(8, 25, 20)) * 8000:
        audio[:, int(start) : int(start) + 40] = tone(1000, 0.005, 8000)
    assert ndimage.label(brightness(lane(show(audio, 8000))).max(axis=0) > 40)[1] == 20


def test_a_very_quiet_file_gets_a_usable_colour_range(show):
    assert brightness(lane(show(tone(440, level=1e-5))))[:, 100].max() > 200


def test_the_readout_gives_time_frequency_note_and_level(show, settle):
    window = show(tone(440, 2, level=0.1))
    # The level is that of a row of pixels, so a row has to be much narrower than the tone's peak.
    window.resize(1280, 1440)
    settle(window)
    strip = lane(window)
    time, hertz, note, level = strip.readout(QPointF(strip.x_of(RATE), strip.ys_of(440)[0])).split("     ")
    assert (time, hertz, note) == ("0:01.000", "440 Hz", "A4 +0¢")
    assert float(level.replace("−", "-").removesuffix("dBFS")) == pytest.approx(-20, abs=1)


def test_wheel_and_keys_zoom_and_pan_down_to_single_samples(window, settle):
    strip, viewport = lane(window), window.workspace.viewport
    under_pointer = strip.sample_at(300)
    wheel(strip, 300, 50, 5)
    assert (viewport.span < 2 * RATE, strip.sample_at(300)) == (True, pytest.approx(under_pointer))
    drag(strip, (300, 50), (350, 50), button=Qt.MouseButton.MiddleButton)
    assert strip.sample_at(350) == pytest.approx(under_pointer)
    start = viewport.start
    wheel(strip, 300, 50, -1, Qt.KeyboardModifier.ShiftModifier)
    assert viewport.start > start
    wheel(strip, 300, strip.ys_of(1000)[0], 4, Qt.KeyboardModifier.AltModifier)
    assert 100 < viewport.band[0] < 1000 < viewport.band[1] < 5000
    wheel(strip, 300, 50, 60)
    settle(window)
    waveform = window.timeline.rows[MIXTURE].waveforms[0].waveform
    np.testing.assert_array_equal(
        waveform.samples, window.workspace.waveforms.overview.signal.read(waveform.start, waveform.stop)
    )
    assert viewport.span == 16
    press(window, "F")
    assert (viewport.span, viewport.band) == (4 * RATE, None)


def test_a_drag_selects_and_a_click_seeks(window):
    strip, monitor = lane(window), window.workspace.monitor
    drag(strip, (strip.x_of(RATE), strip.ys_of(2000)[0]), (strip.x_of(2 * RATE), strip.ys_of(500)[0]))
    selection = monitor.selection
    assert (selection.start, selection.stop, *selection.band) == pytest.approx((RATE, 2 * RATE, 500, 2000), rel=0.02)
    press(window, "L")
    assert monitor.player.controls.loop == (selection.start, selection.stop)
    press(window, "Esc")
    drag(strip, (strip.x_of(3 * RATE), 40))
    assert (monitor.selection, monitor.player.position) == (None, pytest.approx(3 * RATE, rel=0.01))


def test_every_scale_and_quantity_draws_its_own_picture(window, settle):
    window.docks["View"].bring_up()
    settle(window)
    pictures = set()
    for form, name, options in (
        (window.view.transform, "scale", SCALES),
        (window.view.colours, "quantity", QUANTITIES),
    ):
        for option in reversed(options):
            pick(form.controls[name].findChild(QComboBox), option)
            settle(window)
            pictures.add(brightness(lane(window)).tobytes())
            assert brightness(lane(window)).std() > 5
    assert (len(pictures), window.banners.shown) == (len(SCALES) + len(QUANTITIES) - 1, {})


def test_dragging_the_colour_bar_recolours(window, settle):
    window.docks["View"].bring_up()
    settle(window)
    before, bar = brightness(lane(window)).mean(), window.view.bar
    drag(bar, (bar.width() / 2, 10), (bar.width() / 2 - 40, 10))
    settle(window)
    assert brightness(lane(window)).mean() > before + 20


def test_two_views_have_their_own_settings_and_linked_axes(window, settle):
    click(window.rail.tabs["View"])
    click(window.view.compare)
    settle(window)
    wheel(lane(window, 1), 100, 50, 3)
    settle(window)
    scenes = [pane.renderer for pane in window.timeline.panes]
    assert scenes[0].view.window_length > scenes[1].view.window_length
    assert lane(window, 0).sample_at(GUTTER) == lane(window, 1).sample_at(GUTTER) > 0


def test_the_inspector_shows_each_view_of_the_selection(window, settle, qtbot):
    drag(lane(window), (100, 40), (400, 40))
    press(window, "I")
    settle(window)
    titles = set()
    for kind in INSPECTIONS:
        pick(window.inspector.picker, kind.title)
        settle(window)
        views = window.inspector.plots.views
        qtbot.waitUntil(lambda views=views: all(view.canvas for view in views), timeout=20_000)
        qtbot.wait(60)
        assert all(view.plot.caption for view in views)
        titles.add(views[0].plot.title)
    assert len(titles) == len(INSPECTIONS)


def unbroken_sound(recording):
    """The first 200 ms at 48 kHz in which no millisecond is silent, or None."""
    milliseconds = recording[: len(recording) // 48 * 48].reshape(-1, 48)
    sounding = np.abs(milliseconds).max(axis=1) > 0.1
    starts = np.flatnonzero(np.convolve(sounding, np.ones(200)) == 200) - 199
    return milliseconds[starts[0] : starts[0] + 200].ravel() if len(starts) else None


def test_a_patch_is_heard_alone_and_the_view_follows_the_playhead(sound_server, show, qtbot):
    window = show(tone(300, 3, 48_000, 0.3) + tone(3000, 3, 48_000, 0.3), 48_000)
    strip, viewport = lane(window), window.workspace.viewport
    drag(strip, (strip.x_of(48_000), strip.ys_of(5000)[0]), (strip.x_of(120_000), strip.ys_of(1500)[0]))
    viewport.show(40_000, 20_000)
    with Recorder() as recorder:
        press(window, "H")
        qtbot.waitUntil(lambda: viewport.start > 75_000, timeout=20_000)
        # The playhead runs in silence until the patch has been cut out, and a busy sound server leaves gaps.
        qtbot.waitUntil(lambda: unbroken_sound(recorder.audio[0]) is not None, timeout=20_000)
    spectrum = np.abs(np.fft.rfft(unbroken_sound(recorder.audio[0]) * np.hanning(9600), 48_000))
    assert (spectrum.argmax(), spectrum[300] < 1e-3 * spectrum.max()) == (3000, True)

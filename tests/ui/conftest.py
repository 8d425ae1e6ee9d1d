import pytest
import soundfile
from PySide6.QtWidgets import QMessageBox

from tests.support import RATE, demo
from workbench.ui import warm_up
from workbench.ui.shell.window import Window


@pytest.fixture
def song(tmp_path):
    path = tmp_path / "song.wav"
    soundfile.write(path, demo(seconds=4).T, RATE, "FLOAT")
    return path


@pytest.fixture
def new_window(desktop, qtbot, qapp, monkeypatch):
    """Makes windows that never reach a sound device or start the beat tracker, and closes them without saving."""
    monkeypatch.setattr("workbench.playback.player.Player.prepare", lambda self: None)
    monkeypatch.setattr("workbench.app.beats._find", lambda mixture, progress: None)
    qapp.setStyle("Fusion")
    warm_up.start()
    windows = []

    def make():
        window = Window()
        if not window.settings.contains("export/names"):  # Most tests look for a stem's file under its bare name.
            window.settings.setValue("export/names", "{stem}")
        window.resize(1280, 720)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        windows.append(window)
        return window

    yield make
    monkeypatch.setattr(
        "workbench.ui.shell.file_commands.FileCommands.ask", lambda *_: QMessageBox.StandardButton.Discard
    )
    for window in windows:
        window.workspace.song_queue.cancel()
        window.workspace.exporting.jobs.cancel()
        qtbot.waitUntil(lambda window=window: not window.workspace.exporting.jobs.busy)
        window.close()
        window.deleteLater()


@pytest.fixture
def settle(qtbot):
    """Waits until a window's background work is done and shown."""

    def wait(window):
        def is_calm():
            session = window.workspace.session
            return not session.busy and (session.rendition is None or window.timeline.complete)

        # Between one job's end and the delivery that starts the next, everything looks calm.
        deliveries, calm_rounds = [], 0
        note = window.driver.dispatched.connect(lambda _: deliveries.append(None))
        while calm_rounds < 2:
            qtbot.waitUntil(is_calm, timeout=60_000)
            deliveries.clear()
            qtbot.wait(25)
            calm_rounds = calm_rounds + 1 if is_calm() and not deliveries else 0
        window.driver.disconnect(note)

    return wait


@pytest.fixture
def window(new_window, settle, song):
    """A window with four seconds of the demo open, and no steps."""
    window = new_window()
    window.workspace.documents.open([song])
    settle(window)
    return window

"""Takes the pictures of the README and the tutorial from the real window. It needs a display of 1600×1000 or more."""

import os
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QWidget

from workbench.spectrograms.figure import Figure
from workbench.ui import warm_up
from workbench.ui.application import create_application
from workbench.ui.shell.window import Window

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def settle(window: Window) -> None:
    workspace, calm = window.workspace, 0
    while calm < 8:
        loop = QEventLoop()
        QTimer.singleShot(150, loop.quit)
        loop.exec()
        pools = (workspace.tuning.pool, workspace.scoring.quick, workspace.scoring.slow)
        working = workspace.session.busy or any(pool.busy for pool in pools)
        calm = 0 if working or warm_up.is_preparing() or not window.timeline.complete else calm + 1


def shrink(path: Path, width: int | None = None) -> None:
    """A palette halves the file, or better."""
    picture = Image.open(path).convert("RGB")
    if width:
        picture.thumbnail((width, width), Image.Resampling.LANCZOS)
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(path, optimize=True)


def shoot(window: Window, name: str, part: QWidget | None = None) -> None:
    settle(window)
    # A machine without a sound device would show a banner about that.
    window.banners.hide()
    settle(window)
    (part or window).grab().save(str(IMAGES / name))
    shrink(IMAGES / name)


def open_demo(window: Window, width: int, height: int) -> None:
    window.resize(width, height)
    window.workspace.documents.open_demo()
    settle(window)


def for_readme(window: Window) -> None:
    open_demo(window, 1600, 960)
    workspace, session = window.workspace, window.workspace.session
    assert session.rendition
    rate = session.rendition.mixture.rate
    session.edit(session.project.soloing(session.rendition.lanes[0]))
    workspace.viewport.change_view(
        0, {"scale": "mel", "mel_formula": "htk", "mel_bands": 320, "high_hz": 16_000, "hop": 256, "ticks": "hz"}
    )
    workspace.viewport.show(3.6 * rate, 8 * rate)
    workspace.listening.player.seek(round(6.9 * rate))
    window.docks["Stage"].bring_up()
    shoot(window, "window.png")


def for_tutorial(window: Window) -> None:
    open_demo(window, 1280, 780)
    workspace, session = window.workspace, window.workspace.session
    assert session.rendition
    mixture, drums = session.rendition.mixture, session.rendition.lanes[0]

    session.edit(session.project.changing_fader(drums, muted=True))
    window.export.present()
    window.export.what.setCurrentIndex(window.export.what.findData("mix"))
    window.export.what.activated.emit(window.export.what.currentIndex())
    window.export.folder.edit.setText("/home/you/Music/demo")
    settle(window)
    window.export.adjustSize()
    shoot(window, "tutorial-export.png", window.export)
    window.export.hide()

    window.docks["Scores"].raise_()
    workspace.tuning.sweep(session.project.steps[1].id, "bias")
    shoot(window, "tutorial-scores.png")

    workspace.viewport.change_view(0, {"scale": "constant-q", "ticks": "notes"})
    figure = Figure(mixture, workspace.viewport.views[0], session.name, 5 * mixture.rate, 10 * mixture.rate)
    figure.save(IMAGES / "tutorial-figure.png")
    shrink(IMAGES / "tutorial-figure.png", width=900)

    session.edit(session.project.changing_fader(drums, muted=False))
    window.docks["Stage"].bring_up()
    window.stage.cast.staging.move(drums, {"azimuth_deg": 120})
    shoot(window, "tutorial-stage.png", window.stage.map)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STEM_WORKBENCH_STATE=folder, STEM_WORKBENCH_CACHE=folder)
        create_application()
        window = Window()
        window.show()
        try:
            for_tutorial(window)
            for_readme(window)
        finally:
            window.hide()
            window.workspace.close()


if __name__ == "__main__":
    main()

"""Takes the pictures of the README and the tutorial from the real window. It needs a display of 1600×1000 or more."""

import os
import sys
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtWidgets import QWidget

from workbench.spectrograms.figure import Figure

sys.path.append(str(Path(__file__).parents[1] / "tests" / "benchmarks"))
import driving

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# This outlasts every timer that starts work in the window.
CALM_S = 1.2


def shrink(path: Path, width: int | None = None) -> None:
    """A palette halves the file, or better."""
    picture = Image.open(path).convert("RGB")
    if width:
        picture.thumbnail((width, width), Image.Resampling.LANCZOS)
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(path, optimize=True)


def shoot(window: QWidget, name: str, part: QWidget | None = None) -> None:
    driving.settle(window, CALM_S)
    # A machine without a sound device would show a banner about that.
    window.banners.hide()
    driving.settle(window, CALM_S)
    (part or window).grab().save(str(IMAGES / name))
    shrink(IMAGES / name)


def for_readme(window: QWidget) -> None:
    window.resize(1600, 960)
    driving.open_demo(window)
    session, viewport = driving.session(window), driving.viewport(window)
    rate = session.rendition.mixture.rate
    session.edit(session.project.soloing(session.rendition.lanes[0]))
    viewport.change_view(
        0, {"scale": "mel", "mel_formula": "htk", "mel_bands": 320, "high_hz": 16_000, "hop": 256, "ticks": "hz"}
    )
    viewport.show(3.6 * rate, 8 * rate)
    driving.monitor(window).player.seek(round(6.9 * rate))
    window.docks["Stage"].bring_up()
    shoot(window, "window.png")


def for_tutorial(window: QWidget) -> None:
    window.resize(1280, 780)
    driving.open_demo(window)
    session, viewport = driving.session(window), driving.viewport(window)
    mixture, drums = session.rendition.mixture, session.rendition.lanes[0]

    session.edit(session.project.changing_fader(drums, muted=True))
    driving.fill_in_export(window, "/home/you/Music/demo", "mix", "wav")
    driving.settle(window, CALM_S)
    window.export.adjustSize()
    shoot(window, "tutorial-export.png", window.export)
    window.export.hide()

    window.docks["Scores"].bring_up()
    driving.sweep_parameter(window, session.project.steps[1].id, "bias")
    shoot(window, "tutorial-scores.png")

    viewport.change_view(0, {"scale": "constant-q", "ticks": "notes"})
    figure = Figure(mixture, viewport.views[0], session.name, 5 * mixture.rate, 10 * mixture.rate)
    figure.save(IMAGES / "tutorial-figure.png")
    shrink(IMAGES / "tutorial-figure.png", width=900)

    session.edit(session.project.changing_fader(drums, muted=False))
    window.docks["Stage"].bring_up()
    driving.place_on_stage(window, drums, azimuth_deg=120)
    shoot(window, "tutorial-stage.png", window.stage.map)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STEM_WORKBENCH_STATE=folder, STEM_WORKBENCH_CACHE=folder)
        with driving.open_window() as window:
            for_tutorial(window)
            for_readme(window)


if __name__ == "__main__":
    main()

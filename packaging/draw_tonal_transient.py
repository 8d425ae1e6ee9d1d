"""Draw docs/images/tonal-*.png from the demo: python packaging/draw_tonal_transient.py"""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import workbench
from workbench.core.arrays import Audio
from workbench.core.plots import Plot, Trace
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal, Scope
from workbench.methods.tonal_transient.method import TonalTransient
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

ROOT = Path(__file__).resolve().parent.parent
SECONDS = 4.0
DPI = 80


def inspected(algorithm: str, audio: Audio, rate: int) -> tuple[tuple[Plot, ...], list[Trace]]:
    separator = TonalTransient(algorithm=algorithm)
    (state,) = Engine().render(Project.of(separator), {MIXTURE: ArraySignal(audio, rate)}).steps.values()
    assert state.node
    blocks = state.node.blocks(0, round(SECONDS * rate), Scope())
    return separator.inspect(blocks).plots, [separator.trace(block) for block in blocks]


def draw(axes: Axes, plot: Plot, title: str) -> None:
    if image := plot.image:
        rows, columns = image.values.shape
        x, y = np.linspace(*image.x_edges, columns + 1), np.geomspace(*image.y_edges, rows + 1)
        mesh = axes.pcolormesh(x, y, image.values, vmin=image.levels[0], vmax=image.levels[1], cmap="magma_r")
        axes.figure.colorbar(mesh, label=image.unit, pad=0.01)
        axes.set(xlim=(0, SECONDS), yscale="log")
    else:
        for curve in plot.curves:
            axes.semilogx(curve.x, curve.y, "--" if curve.style == "dashes" else "-", label=curve.label)
        axes.legend()
    axes.set(title=title, xlabel=f"{plot.x.label}, {plot.x.unit}", ylabel=f"{plot.y.label}, {plot.y.unit}")
    axes.set_ylim(plot.y.limits)


def save(figure: Figure, path: Path) -> None:
    """With a palette, which makes the file a third of the size."""
    figure.savefig(path, dpi=DPI)
    Image.open(path).convert("RGB").quantize(96).save(path, optimize=True)


def draw_all(audio: Audio, rate: int, folder: Path) -> None:
    (markov, traces), (plain, _) = (inspected(algorithm, audio, rate) for algorithm in ("markov", "threshold"))
    for index, name in enumerate(("map", "trees")):
        figure = Figure((11, 3.8), layout="constrained")
        left, right = figure.subplots(1, 2)
        draw(left, markov[index], f"{markov[index].title}: Markov models")
        draw(right, plain[index], f"{plain[index].title}: plain thresholds")
        save(figure, folder / f"tonal-{name}.png")
    figure = Figure((11, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(np.concatenate([trace.seconds for trace in traces]), np.concatenate([trace.values for trace in traces]))
    left.set(title=traces[0].label, xlabel="Time, s", xlim=(0, SECONDS), ylim=(0, 1))
    draw(right, markov[2], markov[2].title)
    save(figure, folder / "tonal-index.png")


if __name__ == "__main__":
    parts = [workbench.load(ROOT / f"resources/demo/{name}.flac") for name in ("glockenspiel", "flute", "drums")]
    (ROOT / "docs/images").mkdir(exist_ok=True)
    draw_all(np.sum([audio for audio, _ in parts], axis=0), parts[0][1], ROOT / "docs/images")

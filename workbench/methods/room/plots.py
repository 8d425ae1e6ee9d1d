"""What a fitted model has to show and say."""

from collections.abc import Iterator, Sequence

import numpy as np

from workbench.core.plots import Axis, Curve, Plot
from workbench.methods.room.directions import SPEED_OF_SOUND, WIDEST_ASSUMED_DEG, Bearings
from workbench.methods.room.microphones import Microphones
from workbench.methods.room.model import Attempt, Model

_SETTLED = 0.01
# A head, or sources close to the array, lengthen the path a little.
_PATH_TOLERANCE = 1.3


def direction_plot(bearings: Bearings, spacing_m: float, names: Sequence[str]) -> Plot:
    azimuths, hertz = bearings.azimuths(spacing_m), bearings.frequencies
    curves = []
    for name, column in zip(names, azimuths.T, strict=True):
        curves.append(Curve(hertz, column[1:], stem=name, style="dots"))
        curves.append(Curve(hertz[[0, -1]], column[[0, 0]], stem=name, style="dashes"))
    caption = "Left is up. Dots on another source's line mark bands that may be in the wrong stem."
    x, y = Axis("Frequency", "Hz", log=True), Axis("Azimuth", "°", limits=(-90, 90))
    return Plot("Directions", x, y, tuple(curves), caption=caption)


def convergence_plot(attempts: Sequence[Attempt]) -> Plot:
    steps = np.maximum(_best(attempts).steps, 1e-12)
    curve = Curve(np.arange(1.0, len(steps) + 1), 10 * np.log10(steps))
    caption = "How much the stems changed in each iteration."
    return Plot("Convergence", Axis("Iteration"), Axis("Change", "dB"), (curve,), caption=caption)


def remarks(model: Model, rate: int, decimation: int, spacing_m: float) -> Iterator[str]:
    best = _best(model.attempts)
    length = best.window_length * decimation
    window = f"{length} samples ({1000 * length / rate:.0f} ms)"
    if len({attempt.window_length for attempt in model.attempts}) > 1:
        yield f"Of {len(model.attempts)} starts, the one with a window of {window} separated best."
    else:
        yield f"The window is {window}."
    if model.microphones.dead or model.microphones.copies:
        yield f"Only {len(model.microphones.used)} microphones count: {unused_channels(model.microphones)}."
    if best.steps[-1] > _SETTLED:
        yield "The stems were still changing in the last iteration. More iterations may help."
    longest_path_m = np.abs(model.bearings.delays[0]).max() * SPEED_OF_SOUND
    if model.bearings.coincident:
        used = "" if spacing_m else ", so directions come from levels"
        yield f"Every source reaches all microphones at once{used}. If this is a panned mix, ICA suits it better."
    elif not spacing_m:
        yield (
            f"The spacing is unknown, so the outermost source is taken to be at {WIDEST_ASSUMED_DEG:.0f}°. "
            "Enter it for true directions."
        )
    elif longest_path_m > _PATH_TOLERANCE * spacing_m:
        yield f"The delays suggest that the microphones are at least {100 * longest_path_m:.0f} cm apart."


def unused_channels(microphones: Microphones) -> str:
    """Why some channels add nothing, as a clause."""
    clauses = [f"channel {index + 1} is silent" for index in microphones.dead]
    for index in microphones.copies:
        parts = np.abs(microphones.listeners[index])
        originals = np.array(microphones.used)[parts > 1e-3 * parts.max()] + 1
        if len(originals) == 1:
            clauses.append(f"channel {index + 1} is identical to channel {originals[0]} or differs only in level")
        else:
            clauses.append(f"channel {index + 1} is a mix of channels {', '.join(map(str, originals))}")
    return " and ".join(clauses)


def _best(attempts: Sequence[Attempt]) -> Attempt:
    return max(attempts, key=lambda attempt: attempt.weight)

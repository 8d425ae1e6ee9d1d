"""Finds the values of a method's parameters that score best, knowing only how to ask for a score."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Number, Parameters, Switch
from workbench.core.slider_scale import SliderScale
from workbench.methods.contract import Separator

Changes = Mapping[str, Any]

_SCAN_POINTS = 13
_SIMPLEX_TRIALS_PER_NUMBER = 20
_WORST_DB = -1000.0


def tunable(values: Parameters) -> list[str]:
    """The parameters that have an effect just now, and a range to search."""
    kinds = Number | Choice | Switch
    return [name for name, entry in values.declared().items() if isinstance(entry, kinds) and entry.applies_to(values)]


def main_parameters(values: Separator) -> list[str]:
    """The parameters that are tuned unless the user says otherwise: those that are not folded under "More".

    A method lists as `premises` the parameters that state the task, which a better score is no reason to change.
    """
    premises = values.premises()
    return [name for name in tunable(values) if not values.declared()[name].more and name not in premises]


def scale_of(number: Number, highest_hz: float) -> SliderScale:
    return SliderScale(number, highest_hz if number.unit == "Hz" else math.inf)


def scan_values(scale: SliderScale, points: int) -> list[float]:
    """Values at evenly spaced positions of the slider, without repeats."""
    return list(dict.fromkeys(map(scale.value_at, np.linspace(0, 1, points).tolist())))


def search(
    start: Parameters, names: Sequence[str], score: Callable[[Changes], float], highest_hz: float, progress: Progress
) -> None:
    """Call `score` with ever better changes to `start`; the caller keeps the best. NaN marks what cannot work.

    Scores have several peaks along a parameter, so each is first scanned from end to end. Then SciPy's Nelder-Mead
    moves all numbers at once, which follows the ridges that run between them.
    """
    from scipy.optimize import minimize

    declared = start.declared()
    for name in names:
        if name not in tunable(start):
            raise WorkbenchError(f"{name!r} cannot be tuned; these can: {', '.join(tunable(start)) or 'none'}")
    scales = {name: scale_of(entry, highest_hz) for name in names if isinstance(entry := declared[name], Number)}
    scans: dict[str, Sequence[Any]] = {}
    for name in names:
        entry = declared[name]
        choices = list(entry.options) if isinstance(entry, Choice) else [False, True]
        scans[name] = scan_values(scales[name], _SCAN_POINTS) if name in scales else choices
    budget = sum(map(len, scans.values())) + _SIMPLEX_TRIALS_PER_NUMBER * len(scales)
    known: dict[Parameters, float] = {}

    def loss(changes: Changes) -> float:
        progress(min(1.0, len(known) / budget))
        if (candidate := start.changed(changes)) not in known:
            known[candidate] = -float(np.nan_to_num(score(changes), nan=_WORST_DB))
        return known[candidate]

    best: dict[str, Any] = {}
    for name, options in scans.items():
        if declared[name].applies_to(start.changed(best)):
            best = min([best, *(best | {name: option} for option in options)], key=loss)
    found = start.changed(best)
    scales = {name: entry for name, entry in scales.items() if declared[name].applies_to(found)}

    def loss_at(positions: Array) -> float:
        return loss(best | {name: scales[name].value_at(x) for name, x in zip(scales, positions.tolist(), strict=True)})

    if scales:
        centre = np.array([entry.position_of(getattr(found, name)) for name, entry in scales.items()])
        inwards = np.diag(np.where(centre < 0.5, 0.5, -0.5) / (_SCAN_POINTS - 1))
        limits = {"maxfev": _SIMPLEX_TRIALS_PER_NUMBER * len(scales), "xatol": 0.003, "fatol": 0.005}
        settings = {"initial_simplex": np.vstack([centre, centre + inwards]), **limits}
        minimize(loss_at, centre, method="Nelder-Mead", bounds=[(0, 1)] * len(scales), options=settings)

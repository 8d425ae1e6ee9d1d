"""Plots as plain data, so that methods can explain themselves without knowing who draws."""

from dataclasses import dataclass
from typing import Literal

from workbench.core.arrays import Array


@dataclass(frozen=True)
class Axis:
    label: str
    unit: str = ""
    log: bool = False
    limits: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    """A line or a scatter. Keep it to a few thousand points, because it is painted on the GUI thread."""

    x: Array
    y: Array
    label: str = ""
    stem: str = ""
    """The stem whose colour it takes."""
    style: Literal["line", "dashes", "dots"] = "line"


@dataclass(frozen=True, eq=False)
class Image:
    """A heat map. `levels` are the values at the two ends of the colour map."""

    values: Array
    """Shaped (y, x), lowest y first. Cells are evenly spaced on their axis, also when that is logarithmic."""
    x_edges: tuple[float, float]
    y_edges: tuple[float, float]
    levels: tuple[float, float]
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    x: Axis
    y: Axis
    curves: tuple[Curve, ...] = ()
    image: Image | None = None
    caption: str = ""
    """One line on how to read it."""


@dataclass(frozen=True, eq=False)
class Trace:
    """A curve along the time axis, drawn over the mixture. NaN leaves a gap."""

    label: str
    seconds: Array
    values: Array
    in_hertz: bool
    """Whether the values lie on the frequency axis. Otherwise they run from 0 to 1."""

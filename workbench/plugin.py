"""All that a method of your own imports. See docs/plugins.md."""

from workbench.core.arrays import Array, Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Matrix, Number, Switch
from workbench.core.plots import Axis, Curve, Image, Plot, Trace
from workbench.methods.contract import Block, Layout, Reader, Report, Separator
from workbench.tasks.method_checks import check_separator

__all__ = [
    "Array",
    "Audio",
    "Axis",
    "Block",
    "Choice",
    "Curve",
    "Image",
    "Layout",
    "Matrix",
    "Number",
    "Plot",
    "Progress",
    "Reader",
    "Report",
    "Separator",
    "Switch",
    "Trace",
    "WorkbenchError",
    "check_separator",
]

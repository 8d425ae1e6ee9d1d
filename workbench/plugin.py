"""All that a method of your own imports. See docs/plugins.md."""

from workbench.core.arrays import Array, Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Matrix, Number, Switch
from workbench.core.plots import Axis, Curve, Image, Plot, Trace
from workbench.methods.contract import Block, Layout, Mask, Offer, Reader, Report, Separator, Weights
from workbench.methods.function import separator
from workbench.methods.whole_signal import WholeSignal
from workbench.tasks.method_checks import check_separator
from workbench.tasks.plugins import load_plugin as load

__all__ = [
    "Array",
    "Audio",
    "Axis",
    "Block",
    "Choice",
    "Curve",
    "Image",
    "Layout",
    "Mask",
    "Matrix",
    "Number",
    "Offer",
    "Plot",
    "Progress",
    "Reader",
    "Report",
    "Separator",
    "Switch",
    "Trace",
    "Weights",
    "WholeSignal",
    "WorkbenchError",
    "check_separator",
    "load",
    "separator",
]

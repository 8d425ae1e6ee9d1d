"""Every method by name, in the order in which users are offered them: our own, and then the plug-ins."""

from collections.abc import Mapping, Sequence
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.methods.bass_split.method import BassSplit
from workbench.methods.contract import Separator
from workbench.methods.demucs import Demucs
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.ica.method import Ica
from workbench.methods.learned_hpss.method import LearnedHpss
from workbench.methods.merge import Merge
from workbench.methods.paint.method import Paint
from workbench.methods.pan.method import Pan
from workbench.methods.remix import Remix
from workbench.methods.repetition.repet_sim import RepetSim
from workbench.methods.repetition.two_dft import TwoDft
from workbench.methods.room.method import Room
from workbench.methods.tonal_transient.method import TonalTransient

BUILT_IN: tuple[type[Separator], ...] = (
    Hpss,
    LearnedHpss,
    Demucs,
    FilterSplit,
    BassSplit,
    Ica,
    Remix,
    TonalTransient,
    Room,
    Paint,
    Pan,
    RepetSim,
    TwoDft,
    Merge,
)
METHODS = {method.name: method for method in BUILT_IN}
"""It changes as plug-ins are loaded, so keep no copy of it."""
PLUGIN_OF: dict[str, str] = {}
"""For the name of each method that is not built in, the file or package that it comes from."""


def register(plugin: str, methods: Sequence[type[Separator]]) -> None:
    """Replace all that this plug-in offered before. The caller has made sure that the names are free."""
    dropped = {name for name, owner in PLUGIN_OF.items() if owner == plugin} - {method.name for method in methods}
    for name in dropped:
        del METHODS[name], PLUGIN_OF[name]
    for method in methods:
        METHODS[method.name] = method
        PLUGIN_OF[method.name] = plugin


def make_separator(method: str, values: Mapping[str, Any]) -> Separator:
    """Make a separator from a name and settings that a user typed. A setting that would be ignored is an error."""
    if method not in METHODS:
        raise WorkbenchError(f"there is no method {method!r}; there are: {', '.join(METHODS)}")
    try:
        return METHODS[method]().given(values)
    except WorkbenchError as error:
        raise WorkbenchError(f"{method}: {error}") from None

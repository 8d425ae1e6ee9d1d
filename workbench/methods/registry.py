"""Every method, in the order in which users are offered them."""

from collections.abc import Mapping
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

_METHODS: tuple[type[Separator], ...] = (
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
METHODS = {method.name: method for method in _METHODS}


def make_separator(method: str, values: Mapping[str, Any]) -> Separator:
    """From a name and settings that a user typed. Saved files, which spell out every field, do not come this way."""
    if method not in METHODS:
        raise WorkbenchError(f"there is no method {method!r}; there are: {', '.join(METHODS)}")
    try:
        return METHODS[method]().given(values)
    except WorkbenchError as error:
        raise WorkbenchError(f"{method}: {error}") from None

"""Every method, in the order in which users are offered them."""

from collections.abc import Mapping
from typing import Any

from workbench.errors import WorkbenchError
from workbench.separators.base import Separator
from workbench.separators.bass_split import BassSplit
from workbench.separators.demucs import Demucs
from workbench.separators.filter_split import FilterSplit
from workbench.separators.hpss import Hpss
from workbench.separators.ica import Ica
from workbench.separators.learned_hpss import LearnedHpss
from workbench.separators.merge import Merge
from workbench.separators.paint import Paint
from workbench.separators.pan import Pan
from workbench.separators.remix import Remix
from workbench.separators.repet_sim import RepetSim
from workbench.separators.room import Room
from workbench.separators.tonal_transient import TonalTransient
from workbench.separators.two_dft import TwoDft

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

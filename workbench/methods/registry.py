"""Every method by name, in the order in which users are offered them: our own, and then the plug-ins."""

from collections import UserDict
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Separator

BUILT_IN = {
    "four-stems": "four_stems.method:FourStems",
    "hpss": "hpss:Hpss",
    "learned-hpss": "four_stems.learned_hpss:LearnedHpss",
    "scnet": "large_models.onnx_models:Scnet",
    "demucs": "large_models.demucs:Demucs",
    "onnx": "large_models.onnx_models:Onnx",
    "filter-split": "filter_split:FilterSplit",
    "bass-split": "bass_split.method:BassSplit",
    "ica": "ica.method:Ica",
    "remix": "remix:Remix",
    "tonal-transient": "tonal_transient.method:TonalTransient",
    "room": "room.method:Room",
    "paint": "paint.method:Paint",
    "edits": "paint.edits:Edits",
    "follow": "follow.method:Follow",
    "pan": "pan.method:Pan",
    "repet-sim": "repetition.repet_sim:RepetSim",
    "2dft": "repetition.two_dft:TwoDft",
    "denoise": "denoise.method:Denoise",
    "dehum": "dehum.method:Dehum",
    "declick": "declick.method:Declick",
    "fill": "fill:Fill",
    "merge": "merge:Merge",
}
"""The module in this package and the class of each of our own methods."""


class _Methods(UserDict[str, Any]):
    """Imports a built-in method when it is first looked up, so that a job loads only those that it uses."""

    def __getitem__(self, name: str) -> type[Separator]:
        if isinstance(self.data[name], str):
            self.data[name] = resolve_name(f"workbench.methods.{self.data[name]}")
        method: type[Separator] = self.data[name]
        return method


METHODS = _Methods(BUILT_IN)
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

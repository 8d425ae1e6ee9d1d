"""The stand-in for a method that a project names but that is not loaded, such as somebody else's plug-in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from workbench.core.arrays import Audio
from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Block, Layout, Separator

_ANY_COUNT = range(65)


@dataclass(frozen=True, eq=False)
class MissingMethod(Separator):
    """It never runs. It keeps the step's settings, so that saving the project loses nothing."""

    summary = "This method is not loaded."
    input_counts = _ANY_COUNT
    guide_counts = _ANY_COUNT
    adds_up = False
    settings: ClassVar[Mapping[str, Any]]
    reason: ClassVar[str]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MissingMethod) and (self.name, self.settings) == (other.name, other.settings)

    def __hash__(self) -> int:
        return hash(self.name)

    def values(self) -> dict[str, Any]:
        return dict(self.settings)

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("unknown",)

    def check(self, layout: Layout) -> None:
        raise WorkbenchError(self.reason)

    def render(self, block: Block) -> Sequence[Audio]:
        raise WorkbenchError(self.reason)


def missing_method(name: str, settings: Mapping[str, Any], reason: str = "") -> MissingMethod:
    """A method's name belongs to its class, so each stand-in gets a class of its own."""
    reason = (
        reason or f"there is no method {name!r:.60}. If it is a plug-in, load its file; the step keeps its settings"
    )
    attributes = {"name": name, "title": f"{name} (missing)", "settings": dict(settings), "reason": reason}
    return type("MissingMethod", (MissingMethod,), attributes)()

"""The sliders of the methods that split a song into vocals, drums, bass and the rest."""

from dataclasses import dataclass
from typing import Annotated

from workbench.core.parameters import Number, Parameters
from workbench.methods.contract import Layout, Separator

STEMS = ("vocals", "drums", "bass", "other")


@dataclass(frozen=True)
class StemBalance(Number):
    """The slider of the stem that its label names. A model without such a stem does not show it."""

    def applies_to(self, values: Parameters) -> bool:
        assert isinstance(values, StemSliders)
        return self.label.casefold() in map(str.casefold, values.stem_names())


def _balance(label: str) -> StemBalance:
    help = f"Higher gives what is in doubt to '{label.lower()}'. Lower leaves it cleaner but thinner."
    return StemBalance(label, help, -12, 12, unit="dB", stage="render", ends=("cleaner", "fuller"))


@dataclass(frozen=True)
class StemSliders(Separator):
    vocals_db: Annotated[float, _balance("Vocals")] = 0.0
    drums_db: Annotated[float, _balance("Drums")] = 0.0
    bass_db: Annotated[float, _balance("Bass")] = 0.0
    other_db: Annotated[float, _balance("Other")] = 0.0

    def stem_names(self) -> tuple[str, ...]:
        """The last one is what the others leave of the input, so that the stems add up."""
        return STEMS

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return self.stem_names()


def shared_sliders(*methods: type[Separator]) -> tuple[str, ...]:
    """Name the sliders that mean the same in all these methods, so that a step keeps them when its model changes."""
    return tuple(StemSliders.declared()) if all(issubclass(method, StemSliders) for method in methods) else ()

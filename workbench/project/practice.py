"""The speed and the pitch at which the whole mix is heard and exported."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Self

from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number, Parameters
from workbench.core.typed_text import Spelling

SPEED_PERCENT = Number("Speed", "Play slower or faster, at the same pitch.", 50, 150, unit="%")
SEMITONES = Number("Pitch", "Play lower or higher, in semitones, at the same speed.", -12, 12, unit="st")
_SPEED = Number("Speed", "1 is as recorded.", SPEED_PERCENT.minimum / 100, SPEED_PERCENT.maximum / 100)


@dataclass(frozen=True)
class Practice(Parameters):
    speed: Annotated[float, _SPEED] = 1.0
    semitones: Annotated[float, SEMITONES] = 0.0

    @property
    def is_neutral(self) -> bool:
        return self.speed == 1 and self.semitones == 0

    def overridden(self, speed: float | str | None = None, semitones: float | str | None = None) -> Self:
        """Make a copy with the values that a user has given. A speed is a factor or a percentage."""
        factor = self.speed if speed is None else _speed_factor(speed)
        return self.changed({"speed": factor, "semitones": self.semitones if semitones is None else semitones})

    def __str__(self) -> str:
        sign = "+" if self.semitones > 0 else ""
        return f"{100 * self.speed:g} %, {sign}{Spelling().format(self.semitones)} st"


AS_RECORDED = Practice()


def _speed_factor(speed: float | str) -> float:
    """The two ranges do not overlap, so the number tells which is meant."""
    with suppress(ValueError, TypeError):
        return SPEED_PERCENT.parse(speed) / 100
    if "%" not in str(speed):
        with suppress(ValueError, TypeError):
            return _SPEED.parse(speed)
    raise WorkbenchError(f"speed must be from 0.5 to 1.5, or from 50% to 150%, not {speed!r:.60}")

"""Edits of the speed and the pitch. They are part of the project, so they undo and save."""

import math
from collections.abc import Hashable
from dataclasses import replace

from workbench.app.session import Session
from workbench.core.parameters import Number
from workbench.project.practice import SEMITONES, SPEED_PERCENT, Practice

SPEED_STEP_PERCENT = 5


def _stepped(value: float, step: float, number: Number) -> float:
    """The next multiple of the step in its direction, within the number's range."""
    return min(max((math.floor(value / step) + 1) * step, number.minimum), number.maximum)


class Practising:
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def practice(self) -> Practice:
        return self._session.project.practice

    @property
    def percent(self) -> float:
        return round(100 * self.practice.speed, 6)

    def set_percent(self, percent: float, gesture: Hashable = None) -> None:
        self._set(replace(self.practice, speed=percent / 100), gesture)

    def set_semitones(self, semitones: float, gesture: Hashable = None) -> None:
        self._set(replace(self.practice, semitones=semitones + 0.0), gesture)  # The sum turns −0 into 0.

    def step_speed(self, direction: int) -> None:
        self.set_percent(_stepped(self.percent, direction * SPEED_STEP_PERCENT, SPEED_PERCENT))

    def step_pitch(self, direction: int) -> None:
        self.set_semitones(_stepped(self.practice.semitones, direction, SEMITONES))

    def reset(self) -> None:
        self._set(Practice())

    def _set(self, practice: Practice, gesture: Hashable = None) -> None:
        self._session.edit(replace(self._session.project, practice=practice), gesture)

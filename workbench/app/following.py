"""Turns clicks on the lanes into the marks of a `follow` step, which the first click adds."""

from typing import Literal

from workbench.app import chain
from workbench.app.monitor import Monitor
from workbench.app.session import Notice, Session
from workbench.app.take_out import take_out_sound
from workbench.app.toolbox import Toolbox
from workbench.core.errors import WorkbenchError
from workbench.methods.follow.marks import MAX_MARKS, Mark
from workbench.methods.follow.method import Follow
from workbench.project.steps import MIXTURE, Input, Step

FOLLOW = "follow"
"""The tool's name."""
MarkKind = Literal["marks", "not_marks"]
"""The parameter that holds a mark."""
KINDS: tuple[MarkKind, ...] = ("marks", "not_marks")
_LOWEST_HZ = 1.0
_HINT = "Click a few notes of the voice or instrument that you want, on any lane."


class Following:
    def __init__(self, session: Session, monitor: Monitor, toolbox: Toolbox) -> None:
        self._session, self._monitor, self._toolbox = session, monitor, toolbox
        self._wants_new_sound = False
        self._step_ids: set[str] = set()
        session.edited.connect(self._arm_for_new_step)
        toolbox.changed.connect(self._follow_toolbox)

    @property
    def is_armed(self) -> bool:
        """Whether a click on a lane makes a mark."""
        return self._toolbox.tool == FOLLOW

    def begin(self) -> None:
        """Take the tool. The next click starts on another sound."""
        self._wants_new_sound = True
        self._toolbox.take(FOLLOW)
        self._session.noticed.emit(Notice(_HINT, fleeting=True))

    def step_on(self, lane: str) -> Step | None:
        """The step whose marks this lane shows, and to which a click there adds. The one selected last wins."""
        project = self._session.project
        steps = [step for step in project.steps if isinstance(step.separator, Follow) and self._reaches(step, lane)]
        order = {step_id: place for place, step_id in enumerate(project.branches)}
        return min(reversed(steps), key=lambda step: order.get(step.id, len(order)), default=None)

    def marks_on(self, lane: str) -> list[tuple[MarkKind, Mark]]:
        step = self.step_on(lane)
        return [(kind, mark) for kind in KINDS for mark in getattr(step.separator, kind)] if step else []

    def click(self, lane: str, mark: Mark, kind: MarkKind = "marks") -> None:
        """Do what the tool does: add a mark, or start on a sound if none is being followed here."""
        if kind == "marks" and (self._wants_new_sound or not self.step_on(lane)):
            self.start(lane, mark)
        else:
            self.add(lane, mark, kind)

    def start(self, lane: str, mark: Mark) -> None:
        """Follow the sound at this place in a step of its own, and take the tool for further clicks."""
        self._wants_new_sound = False
        step, follow = self.step_on(lane), Follow((_rounded(mark),))
        if step and step.separator == Follow():
            self.add(lane, mark, "marks")
        elif lane == MIXTURE:
            take_out_sound(self._session, follow)
        else:
            chain.add_step(self._session, follow, (Input(lane),))
        self._monitor.hear_lanes()
        self._toolbox.take(FOLLOW)

    def add(self, lane: str, mark: Mark, kind: MarkKind) -> None:
        if not (step := self.step_on(lane)):
            self._session.noticed.emit(Notice("First click a note of the sound that you want.", fleeting=True))
        elif len(marks := getattr(step.separator, kind)) >= MAX_MARKS:
            self._session.fail(WorkbenchError(f"A step holds at most {MAX_MARKS} such marks. Remove some to go on."))
        else:
            chain.tune(self._session, step.id, {kind: (*marks, _rounded(mark))})
            self._monitor.hear_lanes()

    def remove(self, lane: str, mark: Mark, kind: MarkKind) -> None:
        if step := self.step_on(lane):
            kept = tuple(other for other in getattr(step.separator, kind) if other != mark)
            chain.tune(self._session, step.id, {kind: kept})

    def _reaches(self, step: Step, lane: str) -> bool:
        """Whether the step plays, and the lane shows its sound. While it is being fitted, that is still its input."""
        rendition = self._session.rendition
        if not rendition or step.bypassed:
            return False
        if step.id not in rendition.steps:
            return lane in (MIXTURE, step.inputs[0].address)
        return step.id in rendition.playing and (lane == MIXTURE or rendition.graph.lineage.descends(lane, step.id))

    def _arm_for_new_step(self) -> None:
        """A step that was added from the list of methods is silent until it gets marks."""
        steps, known = self._session.project.steps, self._step_ids
        self._step_ids = {step.id for step in steps if isinstance(step.separator, Follow)}
        if any(step.id not in known and step.separator == Follow() for step in steps):
            self._toolbox.take(FOLLOW)

    def _follow_toolbox(self) -> None:
        if not self.is_armed:
            self._wants_new_sound = False
            self._session.withdrawn.emit(_HINT)


def _rounded(mark: Mark) -> Mark:
    seconds, hertz = mark
    return round(max(seconds, 0.0), 3), round(max(hertz, _LOWEST_HZ), 1)

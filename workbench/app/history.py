"""Undo and redo, by keeping earlier projects."""

from collections import deque
from collections.abc import Callable, Hashable

from workbench.project.model import Project

_DEPTH = 1000


class History:
    def __init__(self, project: Project) -> None:
        self.present = project
        self._past: deque[Project] = deque(maxlen=_DEPTH)
        self._future: list[Project] = []
        self._gesture: Hashable = None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def record(self, project: Project, gesture: Hashable = None) -> None:
        """Successive edits with the same gesture, such as one drag, undo as one."""
        if gesture is None or gesture != self._gesture:
            self._past.append(self.present)
        self.present = project
        self._gesture = gesture
        self._future.clear()

    def rewrite(self, change: Callable[[Project], Project]) -> None:
        """Change every state alike, for something that undo must not take back, such as where a file lies."""
        self.present = change(self.present)
        self._past = deque(map(change, self._past), maxlen=_DEPTH)
        self._future = list(map(change, self._future))

    def undo(self) -> None:
        if self._past:
            self._future.append(self.present)
            self.present = self._past.pop()
            self._gesture = None

    def redo(self) -> None:
        if self._future:
            self._past.append(self.present)
            self.present = self._future.pop()
            self._gesture = None

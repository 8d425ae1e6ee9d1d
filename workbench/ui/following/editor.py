"""The marks on the card of a `follow` step: how to make them, a list of them, and ways to remove them."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.app.following import KINDS, MarkKind
from workbench.core.messages import clock
from workbench.engine.rendition import Rendition
from workbench.methods.follow.marks import Mark
from workbench.project.steps import Step
from workbench.ui.widgets.basics import STRETCH, Button, Picker, column, label, row

_GUIDE = (
    "With the Follow tool (T), click a few notes of the sound, low and high. "
    "Shift+click a wrong note. Click a mark to remove it."
)
_SIGNS = {"marks": "○", "not_marks": "✕"}


class MarksEditor(QWidget):
    def __init__(self, tune: Callable[[Mapping[str, Any], Hashable], object]) -> None:
        super().__init__()
        self._tune = tune
        self._marks: list[tuple[Mark, MarkKind]] = []
        self.marks = Picker("Marks", {}, lambda _: None, "○ is a note of the sound, and ✕ is a note that is not.")
        self.remove = Button("Remove", self._remove, "Remove the mark that the list shows.", "small", "Remove the mark")
        help = "Remove all marks. Undo brings them back."
        self.clear = Button("Clear", lambda: tune(dict.fromkeys(KINDS, ()), None), help, "small", "Clear the marks")
        self._list = QWidget()
        self._list.setLayout(column(self.marks, row(STRETCH, self.remove, self.clear, spacing=3), spacing=3))
        self.setLayout(column(label(_GUIDE, "muted", wrap=True), self._list, spacing=4))

    def refresh(self, step: Step, rendition: Rendition) -> None:
        self._marks = sorted((mark, kind) for kind in KINDS for mark in getattr(step.separator, kind))
        texts = [f"{_SIGNS[kind]} {clock(seconds)}, {hertz:.0f} Hz" for (seconds, hertz), kind in self._marks]
        self.marks.offer({str(index): text for index, text in enumerate(texts)})
        self._list.setVisible(bool(self._marks))

    def _remove(self) -> None:
        kept = [entry for index, entry in enumerate(self._marks) if index != self.marks.currentIndex()]
        self._tune({name: [mark for mark, kind in kept if kind == name] for name in KINDS}, None)

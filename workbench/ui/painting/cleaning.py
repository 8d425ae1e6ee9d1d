"""Cleaning up from a selection: the entries of the lanes' menu, and the list of spans on a step's card."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu, QWidget

from workbench.app.cleaning import Cleaning
from workbench.core.parameters import Intervals
from workbench.engine.rendition import Rendition
from workbench.project.steps import Step
from workbench.ui.timeline.lane_part import Spot
from workbench.ui.widgets.basics import Picker, column, label, row
from workbench.ui.widgets.icons import close_button


def add_cleaning(cleaning: Cleaning, menu: QMenu, spot: Spot) -> None:
    if spot.selection:
        learn = menu.addAction("Learn as noise", partial(cleaning.learn_as_noise, spot.selection))
        learn.setToolTip("Take this stretch to be noise alone, and remove such noise from the whole lane.")
        fill = menu.addAction("Fill in", partial(cleaning.fill_in, spot.selection))
        fill.setToolTip("Replace this gap or blemish, at all frequencies, with what its surroundings predict.")


class SpansEditor(QWidget):
    """Lists the spans of one parameter, so that they can be removed."""

    def __init__(self, name: str, title: str, hint: str, tune: Callable[[Mapping[str, Any], Hashable], object]) -> None:
        """`hint` is shown while there are no spans."""
        super().__init__()
        self._name, self._tune = name, tune
        self._spans: Intervals = ()
        self.hint, self.listed = label(hint, "muted", wrap=True), QWidget()
        self.picker = Picker(title, {}, lambda _: None)
        self.remove = close_button("Remove the span", self._remove, "Remove this span.")
        line = row(label(title, "muted"), self.picker, self.remove)
        line.setStretch(1, 1)
        self.listed.setLayout(line)
        self.setLayout(column(self.hint, self.listed))

    def refresh(self, step: Step, rendition: Rendition) -> None:
        self._spans = getattr(step.separator, self._name)
        self.hint.setVisible(not self._spans)
        self.listed.setVisible(bool(self._spans))
        self.picker.offer({str(span): f"{span[0]:.3f} – {span[1]:.3f} s" for span in self._spans})

    def _remove(self) -> None:
        chosen = self.picker.currentIndex()
        self._tune({self._name: self._spans[:chosen] + self._spans[chosen + 1 :]}, None)

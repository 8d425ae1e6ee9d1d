"""The export panel's choice between the whole file and the selected passage, with both in plain sight."""

from collections.abc import Callable

from PySide6.QtWidgets import QButtonGroup, QWidget

from workbench.app.monitor import Selection
from workbench.core.messages import clock
from workbench.ui.widgets.basics import row, toggle


class RangeChoice(QWidget):
    def __init__(self, changed: Callable[[], object]) -> None:
        super().__init__()
        self.whole = toggle("The whole file", lambda _: changed(), "Export from the start to the end.", "chip")
        help = "Export only the time that is selected on the lanes."
        self.passage = toggle("Only the selection", lambda _: changed(), help, "chip")
        group = QButtonGroup(self)
        for button in (self.whole, self.passage):
            group.addButton(button)
        self.whole.setChecked(True)
        self.setLayout(line := row(self.whole, self.passage, spacing=3))
        line.setStretch(0, 1)
        line.setStretch(1, 2)

    def offer(self, selection: Selection | None, rate: int, is_looped: bool) -> None:
        self.passage.setEnabled(selection is not None)
        if selection:
            times = " to ".join(clock(sample / rate) for sample in (selection.start, selection.stop))
            self.passage.show_text(f"Only the {'loop' if is_looped else 'selection'}, {times}")
        else:
            self.passage.show_text("Only the selection")
            self.whole.setChecked(True)

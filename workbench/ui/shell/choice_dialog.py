"""Asks the user to pick one entry of a list."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QWidget

from workbench.app.session import Choice
from workbench.ui.widgets.basics import STRETCH, Button, column, describe, label, row
from workbench.ui.widgets.focus import Dialog


class ChoiceDialog(Dialog):
    def __init__(self, choice: Choice, parent: QWidget) -> None:
        super().__init__("Stem Workbench", parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(420)
        self._choice = choice
        self.options = QListWidget()
        describe(self.options, "Choices")
        self.options.addItems([title for title, _ in choice.options])
        self.options.setCurrentRow(choice.preselected)
        self.options.itemActivated.connect(self._pick)
        buttons = row(STRETCH, Button("Cancel", self.close), Button("Open", self._pick, role="primary"))
        self.setLayout(column(label(choice.question, wrap=True), self.options, buttons, margin=14, spacing=10))

    def _pick(self) -> None:
        _, action = self._choice.options[self.options.currentRow()]
        self.close()
        action()

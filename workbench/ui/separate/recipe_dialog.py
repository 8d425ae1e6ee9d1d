"""Names and saves the present chain as a recipe."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.app.documents import Documents
from workbench.ui.widgets.basics import STRETCH, Button, column, describe, label, row, show_text
from workbench.ui.widgets.focus import Dialog
from workbench.ui.widgets.timing import while_alive


class RecipeDialog(Dialog):
    def __init__(self, documents: Documents, parent: QWidget) -> None:
        super().__init__("Save recipe", parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(400)
        self._documents, self._may_replace = documents, False
        self.title, self.description = QLineEdit(maxLength=80), QLineEdit(maxLength=300)
        describe(self.title, "Name")
        describe(self.description, "When to use it")
        self._question = label("", "bad", wrap=True)
        self.save = Button("Save recipe", self._save, role="primary")
        fields = (label("Name", "muted"), self.title, label("When to use it", "muted"), self.description)
        self.setLayout(
            column(*fields, self._question, row(STRETCH, Button("Cancel", self.close), self.save), margin=14)
        )
        self.title.textChanged.connect(lambda: self._ask(False))
        for field in (self.title, self.description):
            field.returnPressed.connect(self.save.click)
        self._ask(False)

    def _ask(self, to_replace: bool) -> None:
        self._may_replace = to_replace
        show_text(self._question, "You already have a recipe of this name." if to_replace else "")
        self.save.setText("Replace" if to_replace else "Save recipe")
        self.save.setEnabled(bool(self.title.text().strip()))

    def _save(self) -> None:
        title, description = self.title.text().strip(), self.description.text().strip()
        taken = None if self._may_replace else while_alive(self, lambda: self._ask(True))
        self._documents.save_recipe(title, description, while_alive(self, self.close), taken)

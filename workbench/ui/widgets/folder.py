"""A folder to write into, typed or chosen."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from workbench.core.names import safe_name
from workbench.ui.widgets.basics import Button, describe, row


class FolderField(QWidget):
    NOT_A_PATH = "Choose a folder, or type its full path."

    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self._settings = settings
        self.edit = QLineEdit()
        describe(self.edit, "Folder", "The files go here. It is made if it does not exist.")
        self.setLayout(row(self.edit, Button("Choose…", self._browse, name="Choose folder")))

    @property
    def path(self) -> Path | None:
        path = Path(os.path.expanduser(self.edit.text().strip()))  # noqa: PTH111 - Path's raises on an unknown user.
        return path if path.is_absolute() else None

    def suggest(self, name: str) -> None:
        """Offer a folder of this name beside the last one that was remembered."""
        music = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.MusicLocation)
        parent = Path(str(self._settings.value("export_folder", music)))
        self.edit.setText(str(parent / safe_name(name)))

    def remember(self, folder: Path) -> None:
        self._settings.setValue("export_folder", str(folder.parent))

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder", str(Path(self.edit.text()).parent)):
            self.edit.setText(folder)

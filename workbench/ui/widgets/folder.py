"""A folder to write into, typed or chosen."""

import os
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from workbench.core.names import safe_name
from workbench.ui.widgets.basics import Button, describe, row
from workbench.ui.workspace import Workspace


class FolderField(QWidget):
    NOT_A_PATH = "Choose a folder, or type its full path."

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.edit = QLineEdit()
        describe(self.edit, "Folder", "The files go here. It is made if it does not exist.")
        self.setLayout(row(self.edit, Button("Choose…", self._browse, name="Choose folder")))

    @property
    def path(self) -> Path | None:
        path = Path(os.path.expanduser(self.edit.text().strip()))  # noqa: PTH111 - Path's raises on an unknown user.
        return path if path.is_absolute() else None

    def suggest(self, ending: str = "") -> None:
        """A folder named after the song, beside the last export."""
        music = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.MusicLocation)
        parent = Path(str(self._workspace.settings.value("export_folder", music)))
        self.edit.setText(str(parent / safe_name(self._workspace.session.name + ending)))

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder", str(Path(self.edit.text()).parent)):
            self.edit.setText(folder)

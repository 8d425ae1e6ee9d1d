"""What the empty window offers."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from workbench.ui.shell.file_commands import FileCommands
from workbench.ui.theme import ICONS
from workbench.ui.widgets.basics import STRETCH, Button, column, label, panel, row


def welcome(files: FileCommands) -> QWidget:
    logo = label()
    logo.setPixmap(QIcon(str(ICONS / "app.svg")).pixmap(84))
    lines = [
        logo,
        label("Stem Workbench", "title"),
        label("Drop a song, a project or a folder of stems here.", "muted"),
    ]
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    buttons = row(
        STRETCH, Button("Open…", files.open, role="primary"), Button("Try the demo", files.open_demo), STRETCH
    )
    recent = [Button(path.name, partial(files.open_paths, [path]), str(path), "flat") for path in files.recent]
    listing = column(label("Recent", "heading"), *recent, spacing=2) if recent else column()
    page = panel()
    page.setLayout(column(STRETCH, *lines, buttons, row(STRETCH, listing, STRETCH), STRETCH, spacing=16))
    return page

"""The start screen: what the app is for, and the ways to begin."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QLabel, QLayout, QWidget

from workbench.ui.shell.file_commands import FileCommands
from workbench.ui.theme import ICONS
from workbench.ui.widgets.basics import STRETCH, Button, column, label, literal, panel, row

_WIDTH = 660
_STEPS = {
    "1  Open a song": "Almost any audio or video file will do. The file itself is never changed.",
    "2  Take a part out": "Choose vocals, drums, bass or noise, and move sliders while it plays.",
    "3  Export": "Get each part as a file of its own, called a stem, or make a karaoke track.",
}
_RECENT_COLUMNS = 3


def _centred(text: str, role: str) -> QLabel:
    line = label(text, role)
    line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return line


def _drop_zone(files: FileCommands) -> QWidget:
    """It only invites: the whole window takes drops."""
    buttons = row(
        STRETCH,
        Button("Open a song…", files.open, "Open a song, a project or stems (Ctrl+O)", "primary"),
        Button("Try the demo", files.open_demo, "Open a short song that is separated already."),
        STRETCH,
    )
    zone = panel("drop-zone")
    invitation = _centred("Drop a song, a project or a folder here", "heading")
    zone.setLayout(column(invitation, buttons, margin=22, spacing=12))
    return zone


def _recent(files: FileCommands) -> QLayout:
    grid = QGridLayout()
    grid.setSpacing(2)
    for index, path in enumerate(files.recent):
        button = Button(path.name, partial(files.open_paths, [path]), str(path), "flat")
        room = _WIDTH // _RECENT_COLUMNS - 20
        button.setText(literal(button.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, room)))
        grid.addWidget(button, *divmod(index, _RECENT_COLUMNS))
    for index in range(_RECENT_COLUMNS):
        grid.setColumnStretch(index, 1)
    return column(label("Recent", "heading"), grid, spacing=3) if files.recent else column()


def welcome(files: FileCommands, many_songs: Callable[[], object], tutorial: Callable[[], object]) -> QWidget:
    logo = label()
    logo.setPixmap(QIcon(str(ICONS / "app.svg")).pixmap(56))
    name = column(
        label("Stem Workbench", "title"), label("Take a song apart, and hear it as you go.", "muted"), spacing=0
    )
    steps = row(spacing=18)
    for title, text in _STEPS.items():
        steps.addLayout(column(label(title, "section"), label(text, "muted", wrap=True), STRETCH, spacing=2), 1)
    further = row(
        STRETCH,
        Button("Separate many songs…", many_songs, "Run a recipe on a list of songs (Ctrl+B)", "link"),
        Button("Read the tutorial", tutorial, "A few short tasks on the demo.", "link"),
        STRETCH,
        spacing=18,
    )
    content, page = QWidget(), panel()
    content.setFixedWidth(_WIDTH)
    heading = row(STRETCH, logo, name, STRETCH, spacing=14)
    content.setLayout(column(heading, _drop_zone(files), steps, _recent(files), further, spacing=16))
    page.setLayout(column(STRETCH, row(STRETCH, content, STRETCH), STRETCH))
    return page

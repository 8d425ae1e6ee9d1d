"""Says what this program is, in which version, and where it keeps its files."""

import platform
from collections.abc import Callable
from importlib import metadata

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QWidget

from workbench.io.folders import APP_NAME, cache_folder, state_folder
from workbench.ui.widgets.basics import STRETCH, Button, column, label, row
from workbench.ui.widgets.focus import Dialog

_WIDTH = 460


class About(Dialog):
    def __init__(self, show_credits: Callable[[], object], parent: QWidget) -> None:
        super().__init__("About Stem Workbench", parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(_WIDTH)
        logo = label()
        logo.setPixmap(parent.windowIcon().pixmap(56))
        self.version = label(f"Version {metadata.version(APP_NAME)}", "muted")
        heading = row(logo, column(label("Stem Workbench", "title"), self.version, spacing=0), STRETCH, spacing=14)
        purpose = label("Takes music apart into stems while it plays. Your audio stays on this computer.", wrap=True)
        facts = label(
            f"Python {platform.python_version()}, Qt {qVersion()}, {platform.system()} {platform.machine()}\n"
            f"Settings and recipes: {state_folder()}\n"
            f"Cache: {cache_folder()}",
            "muted",
            wrap=True,
        )
        facts.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        credits = Button("Credits", show_credits, "Who made the demo, the icons and the other bundled data.")
        buttons = row(credits, STRETCH, Button("Close", self.close, role="primary"))
        self.setLayout(column(heading, purpose, facts, buttons, margin=18, spacing=12))

"""Notices above the lanes, each with what can be done about it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from workbench.app.session import Notice
from workbench.ui.widgets.basics import Button, column, discard, label, panel, row

_MAX_VISIBLE = 3
_FLEETING_MS = 8000


class Banners(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, QWidget] = {}
        """By text, oldest first. Only the newest few are visible, and the others return as those are dismissed."""
        self._layout = column(spacing=4)
        self._layout.setContentsMargins(0, 0, 0, 6)
        self.setLayout(self._layout)
        self.hide()

    def tell(self, notice: Notice) -> None:
        if notice.text in self.shown:
            return
        text = label(notice.text, wrap=True)
        line = row(text, margin=6)
        line.setContentsMargins(10, 6, 6, 6)
        line.setStretch(0, 1)
        for title, action in notice.actions:
            line.addWidget(Button(title, partial(self._act, notice.text, action), role="small"))
        line.addWidget(Button("✕", partial(self.dismiss, notice.text), role="flat", name="Dismiss"))
        banner = self.shown[notice.text] = panel("problem" if notice.is_problem else "notice")
        banner.setLayout(line)
        banner.setProperty("lasting", notice.lasting)
        self._layout.addWidget(banner)
        if notice.fleeting:
            QTimer.singleShot(_FLEETING_MS, banner, partial(self.dismiss, notice.text))
        self._show_newest()

    def dismiss(self, text: str) -> None:
        if text in self.shown:
            discard(self.shown.pop(text))
        self._show_newest()

    def clear(self) -> None:
        """Dismiss all notices that concern the project."""
        for text in [text for text, banner in self.shown.items() if not banner.property("lasting")]:
            self.dismiss(text)

    def _show_newest(self) -> None:
        for age, banner in enumerate(reversed(self.shown.values())):
            banner.setVisible(age < _MAX_VISIBLE)
        self.setVisible(bool(self.shown))

    def _act(self, text: str, action: Callable[[], object]) -> None:
        self.dismiss(text)
        action()

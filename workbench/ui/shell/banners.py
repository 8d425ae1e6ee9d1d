"""Notices, each with what can be done about it. They float over a corner of the lanes, so that nothing has to move."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from workbench.app.session import Notice
from workbench.ui.timeline.header import WIDTH as HEADER_WIDTH
from workbench.ui.widgets.basics import Button, column, discard, label, panel, row
from workbench.ui.widgets.icons import close_button

_MAX_VISIBLE = 3
_FLEETING_MS = 8000
_WIDTH = 520
_SIDE_MARGIN = 12
# The overview and the ruler below the lanes stay in reach.
_BOTTOM_MARGIN = 44


class Banners(QWidget):
    """A new notice goes on top of the others. None is moved or taken away while the pointer is on one of them."""

    def __init__(self, covered: QWidget) -> None:
        super().__init__(covered)
        self.shown: dict[str, QWidget] = {}
        """By text, oldest first. Only the newest few are visible, and the others return as those are dismissed."""
        self._ended: list[QWidget] = []
        """Those that are over, but keep their place until the pointer has left."""
        self._covered = covered
        self._layout = column(spacing=4)
        self.setLayout(self._layout)
        covered.installEventFilter(self)
        self.hide()

    def tell(self, notice: Notice) -> None:
        if notice.text in self.shown:
            return
        line = row(label(notice.text, wrap=True))
        line.setContentsMargins(10, 6, 6, 6)
        line.setStretch(0, 1)
        for title, action in notice.actions:
            line.addWidget(Button(title, partial(self._act, notice.text, action), role="small"))
        line.addWidget(close_button("Dismiss", partial(self._act, notice.text, lambda: None)))
        banner = self.shown[notice.text] = panel("floating-problem" if notice.is_problem else "floating-notice")
        banner.setLayout(line)
        banner.setProperty("lasting", notice.lasting)
        self._layout.insertWidget(0, banner)
        banner.show()
        if notice.fleeting:
            QTimer.singleShot(_FLEETING_MS, banner, partial(self.dismiss, notice.text))
        self._update()

    def dismiss(self, text: str) -> None:
        if text in self.shown:
            self._ended.append(banner := self.shown.pop(text))
            banner.setEnabled(False)
            self._update()

    def clear(self) -> None:
        """Dismiss all notices that concern the project."""
        for text in [text for text, banner in self.shown.items() if not banner.property("lasting")]:
            self.dismiss(text)

    def _act(self, text: str, action: Callable[[], object]) -> None:
        self.dismiss(text)
        self._show_newest()
        action()

    def _update(self) -> None:
        if self.underMouse():
            self._place()
        else:
            self._show_newest()

    def _show_newest(self) -> None:
        while self._ended:
            discard(self._ended.pop())
        for age, banner in enumerate(reversed(self.shown.values())):
            banner.setVisible(age < _MAX_VISIBLE)
        self.setVisible(bool(self.shown))
        self._place()

    def _place(self) -> None:
        """The lanes' headers stay free, since Mute and Solo are there."""
        room = self._covered.size()
        width = min(_WIDTH, room.width() - HEADER_WIDTH - 2 * _SIDE_MARGIN)
        self._layout.invalidate()
        height = max(0, self._layout.totalHeightForWidth(width))
        self.setGeometry(room.width() - width - _SIDE_MARGIN, room.height() - height - _BOTTOM_MARGIN, width, height)
        self.raise_()

    def leaveEvent(self, event: QEvent) -> None:
        self._show_newest()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

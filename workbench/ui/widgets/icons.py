"""Buttons that show an icon. All icons come from QtAwesome, and are named as there: "mdi6.brush"."""

from collections.abc import Callable

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent

from workbench.ui import warm_up
from workbench.ui.widgets.basics import Button
from workbench.ui.widgets.timing import single_shot

_BUTTON_PIXELS = 28
SMALL = 20
"""The size in pixels of a button that stands in a line of text."""
_ICON_SHARE = 0.7
_POLL_MS = 50


class IconButton(Button):
    """The icon is a character of its font, so it takes the theme's colours and is sharp on any screen.

    QtAwesome takes a quarter of a second to load, so the button is blank until the warm-up has imported it.
    """

    def __init__(
        self, icon: str, name: str, action: Callable[[], object] | None, help: str = "", size: int = _BUTTON_PIXELS
    ) -> None:
        super().__init__("", action, help, "icon", name)
        self.setFixedSize(size, size)
        self._icon, self._icon_pixels = icon, int(_ICON_SHARE * size)
        self._retry = single_shot(self, _POLL_MS, self._draw_icon)

    def show_icon(self, icon: str) -> None:
        if icon != self._icon:
            self._icon = icon
            self._draw_icon()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw_icon()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():  # A new style sheet resets the font.
            self._retry.start()

    def _draw_icon(self) -> None:
        if not warm_up.icons_ready.is_set():
            self._retry.start()
            return
        import qtawesome

        self.setFont(qtawesome.font(self._icon.partition(".")[0], self._icon_pixels))
        self.setText(qtawesome.charmap(self._icon))


def close_button(name: str, action: Callable[[], object], help: str = "") -> IconButton:
    """A small cross, which removes or dismisses something."""
    return IconButton("mdi6.close", name, action, help, SMALL)


def hear_button(action: Callable[[bool], object], help: str = "") -> IconButton:
    """It stays down while its sound is heard alone."""
    button = IconButton("mdi6.headphones", "Hear alone", lambda: action(button.isChecked()), help, SMALL + 4)
    button.setCheckable(True)
    return button

"""Small controls with the app's manners: plain text, an accessible name, and no wheel accidents."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QVBoxLayout,
    QWidget,
)

if TYPE_CHECKING:
    from PySide6.QtWidgets import QAbstractButton

    ButtonMixin = QAbstractButton
    WidgetMixin = QWidget
else:
    ButtonMixin = WidgetMixin = object  # A Qt class may have only one Qt base.

STRETCH = None
CONFIRM_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
"""How far each goes to the right, and up."""


def literal(text: str) -> str:
    """Escape ampersands, which buttons and menus would take for shortcuts."""
    return text.replace("&", "&&")


def sentence(text: str) -> str:
    """Begin the text with a capital letter, and end it with a full stop."""
    if not text:
        return ""
    return text[0].upper() + text[1:].removesuffix(".") + "."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def tip(text: str) -> str:
    """Return a tooltip that wraps, and takes nothing in the text for markup."""
    return f"<p>{escape(text)}</p>" if text else ""


def describe(widget: QWidget, name: str, help: str = "") -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(tip(help or name))


def set_role(widget: QWidget, role: str) -> None:
    """Roles select rules in the style sheet."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
            widget.update()


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    set_role(widget, role)
    if wrap:  # A long word, such as a path, must not widen the panel.
        widget.setMinimumWidth(40)
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """An empty label takes no room."""
    widget.setText(text)
    widget.setVisible(bool(text))


def panel(role: str = "panel") -> QWidget:
    widget = QWidget()
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    set_role(widget, role)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def _filled(layout: QBoxLayout, items: Iterable[QWidget | QLayout | None], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item:
            layout.addWidget(item)
    return layout


def row(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)
        elif inner := item.layout():
            clear(inner)


class _Pressable(ButtonMixin):
    """Enter presses it, since Space always plays."""

    def show_text(self, text: str) -> None:
        self.setText(literal(text))
        self.setAccessibleName(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in CONFIRM_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


class Button(_Pressable, QPushButton):
    def __init__(
        self, text: str, action: Callable[[], object] | None, help: str = "", role: str = "", name: str = ""
    ) -> None:
        super().__init__(literal(text))
        describe(self, name or text, help)
        set_role(self, role)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        if action:
            self.clicked.connect(lambda: action())


def toggle(text: str, action: Callable[[bool], object], help: str = "", role: str = "", name: str = "") -> Button:
    """`action` hears of the user's clicks only, and not of `setChecked`."""
    button = Button(text, None, help, role, name)
    button.setCheckable(True)
    button.clicked.connect(lambda: action(button.isChecked()))
    return button


class Check(_Pressable, QCheckBox):
    def __init__(self, text: str, action: Callable[[bool], object], help: str = "") -> None:
        super().__init__(literal(text))
        describe(self, text, help)
        self.clicked.connect(lambda: action(self.isChecked()))


class Picker(QComboBox):
    """A drop-down of values with labels. `action` hears of the user's choices only."""

    def __init__(self, name: str, options: Mapping[str, str], action: Callable[[str], object], help: str = "") -> None:
        super().__init__()
        describe(self, name, help)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(60)
        self.setMaxVisibleItems(20)
        self._options: Mapping[str, str] = {}
        self.offer(options)
        self.activated.connect(lambda index: action(self.itemData(index)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """While the list is open, letters search it. Otherwise each would also run the command that has its key."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.text().isalnum():
            event.accept()
            return True
        return False

    def offer(self, options: Mapping[str, str]) -> None:
        if list(options.items()) != list(self._options.items()):
            self._options, chosen = dict(options), self.currentData()
            self.clear()
            for value, text in options.items():
                self.addItem(text, value)
            if chosen in options:
                self.choose(chosen)

    def choose(self, value: str) -> None:
        self.setCurrentIndex(self.findData(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long label off in the middle of a letter. Here it ends in an ellipsis."""
        option, combo_box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        room = self.style().subControlRect(combo_box, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        if self.fontMetrics().horizontalAdvance(option.currentText) <= room:
            super().paintEvent(event)
            return
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(combo_box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        self.view().installEventFilter(self)
        super().showPopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in CONFIRM_KEYS:
            self.showPopup()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Hint(QWidget):
    """Explains a state that may surprise, with a button that ends it. It starts hidden."""

    def __init__(self, text: str, remedy: Button) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        set_role(self, "notice")
        self.setLayout(line := row(label(text, wrap=True), remedy, margin=7))
        line.setStretch(0, 1)
        self.hide()


def labelled(text: str, widget: QWidget) -> QWidget:
    """A control with its name on the left."""
    holder, layout = QWidget(), row()
    layout.addWidget(label(text, "muted"), 2)
    layout.addWidget(widget, 3)
    holder.setLayout(layout)
    return holder

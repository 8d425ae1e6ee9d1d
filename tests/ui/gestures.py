"""What a user's hands do."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


def click(widget):
    assert widget.isVisible()
    assert widget.isEnabled()
    QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))


def click_text(parent, text):
    (button,) = (b for b in parent.findChildren(QAbstractButton) if b.text() == text and b.isVisible())
    click(button)


def drag(widget, *points, button=LEFT):
    points = [QPoint(round(x), round(y)) for x, y in points]
    QTest.mousePress(widget, button, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, button, pos=points[-1])


def wheel(widget, x, y, notches, modifier=PLAIN):
    point, turn = QPointF(x, y), QPoint(0, 120 * notches)
    QApplication.sendEvent(
        widget,
        QWheelEvent(
            point, point, QPoint(), turn, Qt.MouseButton.NoButton, modifier, Qt.ScrollPhase.NoScrollPhase, False
        ),
    )


def press(window, keys):
    QTest.keySequence(window.focusWidget() or window, QKeySequence(keys))


def type_into(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def pick(picker, value):
    index = picker.findData(value)
    assert index >= 0, f"{value} is not offered"
    picker.setCurrentIndex(index)
    picker.activated.emit(index)


def pick_text(picker, text):
    pick(picker, picker.itemData(picker.findText(text)))


def choose(button, text):
    """Choose an entry of a button's menu, or of one of its submenus."""
    button.menu().aboutToShow.emit()
    menus = (button.menu(), *(action.menu() for action in button.menu().actions() if action.menu()))
    (action,) = (action for menu in menus for action in menu.actions() if action.text() == text)
    assert action.isEnabled()
    action.trigger()


def lane_names(window):
    return [lane.header.name.text() for lane in list(window.timeline.rows.values())[1:]]


def banners(window):
    return " ".join(window.banners.shown)

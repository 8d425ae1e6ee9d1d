"""The upright 0 to 100 scale of a listening test, and the five grades beside it."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from workbench.evaluation.listening_tests.model import GRADES, TOP_SCORE
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import describe

_MARGIN = 10
_GRADE = TOP_SCORE // len(GRADES)
_MARKS = range(0, TOP_SCORE + 1, _GRADE)


def _y(widget: QWidget, score: float) -> float:
    return _MARGIN + (1 - score / TOP_SCORE) * (widget.height() - 2 * _MARGIN)


class Scale(QSlider):
    """It has no handle until it is rated, so that no starting value sways the listener."""

    def __init__(self, name: str, rate: Callable[[int], object]) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.setMaximum(TOP_SCORE)
        describe(self, name, "Click or drag to rate it from 0 to 100, or use the up and down arrows.")
        # The theme sizes sliders for lying down.
        self.setStyleSheet("QSlider { min-height: 160px; max-height: 4000px; }")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._rate = rate
        self._rated = self._heard = False
        self.valueChanged.connect(lambda score: rate(score))

    def show_score(self, score: int | None, heard: bool) -> None:
        self._rated, self._heard = score is not None, heard
        self.blockSignals(True)
        self.setValue(TOP_SCORE // 2 if score is None else score)
        self.blockSignals(False)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            share = (_y(self, 0) - event.position().y()) / (_y(self, 0) - _y(self, TOP_SCORE))
            self._rate(round(TOP_SCORE * min(max(share, 0.0), 1.0)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and right belong to the page, which changes the stimulus."""
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            event.ignore()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, middle = current_theme(), self.width() / 2
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.selected if self._heard else theme.card))
            painter.setPen(QColor(theme.line))
            for mark in _MARKS:
                painter.drawLine(0, round(_y(self, mark)), self.width(), round(_y(self, mark)))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            bottom, handle = QPointF(middle, _y(self, 0)), QPointF(middle, _y(self, self.value()))
            groove = QColor(theme.muted if self.hasFocus() else theme.line)
            painter.setPen(QPen(groove, 4, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(bottom, QPointF(middle, _y(self, TOP_SCORE)))
            if self._rated:
                painter.setPen(QPen(QColor(theme.accent), 4, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(bottom, handle)
                painter.setBrush(QColor(theme.handle))
                painter.drawEllipse(handle, 7, 7)


class Grades(QWidget):
    def __init__(self) -> None:
        super().__init__()
        describe(self, "Grades", f"From the bottom, {_GRADE} points each: {', '.join(GRADES).lower()}.")
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance(f"{max(GRADES, key=len)}  {TOP_SCORE}"))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, align = current_theme(), Qt.AlignmentFlag

        def write(text: str, score: float, colour: str, side: Qt.AlignmentFlag) -> None:
            painter.setPen(QColor(colour))
            place = QRectF(0, _y(self, score) - _MARGIN, self.width() - 4, 2 * _MARGIN)
            painter.drawText(place, side | align.AlignVCenter, text)

        with QPainter(self) as painter:
            for mark in _MARKS:
                write(str(mark), mark, theme.muted, align.AlignRight)
            for mark, grade in zip(_MARKS, GRADES, strict=False):
                write(grade, mark + _GRADE / 2, theme.text, align.AlignLeft)

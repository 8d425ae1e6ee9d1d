"""A matrix as a grid of numbers that can be dragged or typed."""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.core.parameters import Matrix, Number, Rows
from workbench.ui.widgets.basics import STRETCH, Button, clear, column, describe, label, row, set_role
from workbench.ui.widgets.number import Edited, NumberEdit

_PER_PIXEL = 0.01
_SEED = Number("Seed", "The same seed gives the same matrix.", 0, 1e9, integer=True)


class _Cell(NumberEdit):
    def __init__(self, name: str, limit: float, edited: Edited) -> None:
        super().__init__(Number(name, "", -limit, limit), edited)
        describe(self, name, f"{name}. Drag up or down, with Shift for fine steps, or click and type.")
        set_role(self, "")
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setStyleSheet("padding: 3px 0")
        self.setCursor(Qt.CursorShape.SizeVerCursor)
        self.setMinimumWidth(24)
        self.value = 0.0
        self._limit, self._last_y, self._dragged, self._gesture = limit, 0.0, False, object()

    def _nudge(self, steps: float, event: QMouseEvent | QKeyEvent) -> None:
        fine = 0.1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        value = round(self.value + steps * _PER_PIXEL * fine, 4)
        self._edited(min(max(value, -self._limit), self._limit), self._gesture)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_y, self._dragged, self._gesture = event.position().y(), False, object()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        rise = self._last_y - event.position().y()
        if event.buttons() & Qt.MouseButton.LeftButton and (self._dragged or abs(rise) >= 3):
            self._last_y, self._dragged = event.position().y(), True
            self._nudge(rise, event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragged:
            self.clearFocus()
        else:
            self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._nudge(1 if event.key() == Qt.Key.Key_Up else -1, event)
        else:
            super().keyPressEvent(event)


class MatrixControl(QWidget):
    def __init__(self, matrix: Matrix, edited: Callable[[Rows, Hashable], object]) -> None:
        super().__init__()
        self._limit, self._edited = matrix.largest_entry, edited
        self._rows: Rows = ()
        self._cells: list[_Cell] = []
        self._seed = 0
        self._grid = QGridLayout()
        self._grid.setSpacing(3)
        self._seed_field = NumberEdit(_SEED, lambda seed, _: self._randomise(int(seed)))
        self._seed_field.show_number(self._seed)
        randomise = Button("Randomise", lambda: self._randomise(self._seed + 1), "Draw with the next seed.", "small")
        identity = Button("Identity", lambda: self._set(np.eye(*np.shape(self._rows))), "Mix nothing.", "small")
        heading = label("Rows are outputs, columns inputs", "muted")
        heading.setToolTip(matrix.help)
        seed = row(randomise, identity, STRETCH, label("Seed", "muted"), self._seed_field, spacing=4)
        self._seed_field.setFixedWidth(34)
        self.setLayout(column(heading, self._grid, seed, spacing=4))

    def show_value(self, rows: Rows) -> None:
        if np.shape(rows) != np.shape(self._rows):
            clear(self._grid)
            self._cells = []
            for i, j in np.ndindex(np.atleast_2d(rows).shape):
                self._cells.append(_Cell(f"Input {j + 1} in output {i + 1}", self._limit, partial(self._change, i, j)))
                self._grid.addWidget(self._cells[-1], i, j)
        self._rows = rows
        for cell, value in zip(self._cells, np.ravel(rows).tolist(), strict=True):
            cell.value = value
            cell.show_number(float(f"{value:.4g}"))

    def _change(self, i: int, j: int, value: float, gesture: Hashable) -> None:
        entries = np.array(self._rows)
        entries[i, j] = value
        self._set(entries, gesture)

    def _randomise(self, seed: int) -> None:
        self._seed = seed
        self._seed_field.show_number(seed)
        # A column of zeros drops an input on purpose, and stays.
        used = np.any(self._rows, axis=0) | (not np.any(self._rows))
        self._set(np.random.default_rng(seed).uniform(-1, 1, np.shape(self._rows)).round(2) * used + 0.0)

    def _set(self, entries: np.ndarray, gesture: Hashable = None) -> None:
        self._edited(tuple(map(tuple, entries.tolist())), gesture)

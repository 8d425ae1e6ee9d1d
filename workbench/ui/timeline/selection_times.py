"""The selection's start and end, which can be typed."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.app.monitor import Monitor, Selection
from workbench.app.viewport import Viewport
from workbench.core.messages import clock
from workbench.core.typed_text import AmbiguousNumber, parse_number
from workbench.ui.widgets.basics import column, label, row, set_role, tip
from workbench.ui.widgets.number import InlineEdit, field_spelling
from workbench.ui.widgets.timing import keep_fresh

_EXAMPLE = "Type a time, such as 1:23.5 or 83.5."


class SelectionTimes(QWidget):
    def __init__(self, monitor: Monitor, viewport: Viewport) -> None:
        super().__init__()
        self._monitor, self._viewport = monitor, viewport
        self.start = InlineEdit("Selection start", self._set_start, f"Where the selection starts. {_EXAMPLE}")
        self.stop = InlineEdit("Selection end", self._set_stop, f"Where the selection ends. {_EXAMPLE}")
        lines = column(spacing=1)
        for text, field in (("Select from", self.start), ("to", self.stop)):
            set_role(field, "time")
            field.setAlignment(Qt.AlignmentFlag.AlignCenter)
            field.setPlaceholderText("m:ss")
            caption = label(text, "end")
            caption.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            lines.addLayout(row(caption, field, spacing=3))
        self.setLayout(lines)
        keep_fresh(self, self._refresh, monitor.changed, viewport.moved)

    def _refresh(self) -> None:
        selection, rate = self._viewport.draft or self._monitor.selection, self._viewport.rate
        self.start.show_value(clock(selection.start / rate) if selection else "")
        self.stop.show_value(clock(selection.stop / rate) if selection else "")
        widest = clock(self._viewport.length / rate)
        for field in (self.start, self.stop):
            field.setFixedWidth(field.fontMetrics().horizontalAdvance(widest) + 10)

    def _sample(self, field: InlineEdit, text: str) -> int | None:
        """Return None, and say why, if the text is no time."""
        try:
            seconds = parse_number(text, "s", field_spelling())
        except ValueError as error:
            field.refuse(tip(f"{error}." if isinstance(error, AmbiguousNumber) else _EXAMPLE))
            return None
        return round(min(max(seconds * self._viewport.rate, 0), self._viewport.length))

    def _set_start(self, text: str) -> None:
        """A start beyond the selection's end selects up to the song's end, so that both can be typed in turn."""
        start, length = self._sample(self.start, text), self._viewport.length
        if start == length:
            self.start.refuse(tip(f"The song ends at {clock(length / self._viewport.rate)}."))
        elif start is not None:
            selection = self._monitor.selection or Selection(0, length)
            self._select(replace(selection, start=start, stop=selection.stop if start < selection.stop else length))

    def _set_stop(self, text: str) -> None:
        stop, selection = self._sample(self.stop, text), self._monitor.selection or Selection(0, self._viewport.length)
        if stop is None:
            return
        if stop > selection.start:
            self._select(replace(selection, stop=stop))
        else:
            self.stop.refuse(tip(f"Type a time after the start, {clock(selection.start / self._viewport.rate)}."))

    def _select(self, selection: Selection) -> None:
        self._monitor.select(selection)
        self._viewport.reveal(selection.start)
        self._refresh()

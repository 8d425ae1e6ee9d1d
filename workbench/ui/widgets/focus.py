"""Tab goes through controls in reading order. Qt's own order is that of creation, which cards and lanes defy."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QLayout, QLineEdit, QScrollArea, QWidget

from workbench.ui.widgets.basics import WidgetMixin


def _in_reading_order(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    if isinstance(widget, QScrollArea):
        children = list(filter(None, [widget.widget()]))
    else:
        children = _laid_out(widget.layout(), [child for child in widget.children() if isinstance(child, QWidget)])
    for child in children:
        yield from _in_reading_order(child)


def _laid_out(layout: QLayout | None, candidates: list[QWidget]) -> list[QWidget]:
    """Sort widgets as in a layout. `itemAt` is avoided: its wrappers outlive the items, and get mistaken for others."""
    if not layout:
        return []
    parts = {layout.indexOf(widget): [widget] for widget in candidates}
    inner = (child for child in layout.children() if isinstance(child, QLayout))
    parts |= {layout.indexOf(child): _laid_out(child, candidates) for child in inner}
    return [widget for index in range(layout.count()) for widget in parts.get(index, ())]


def _takes_tab(widget: QWidget) -> bool:
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and widget.isVisible() and widget.isEnabled()


def focus_first(part: QWidget) -> None:
    """Text fields are passed over, since they would swallow Space and the other keys."""
    for widget in _in_reading_order(part):
        if _takes_tab(widget) and not isinstance(widget, QLineEdit):
            widget.setFocus(Qt.FocusReason.TabFocusReason)
            return


def free_keys(field: QWidget) -> None:
    """Take the focus from a text field, but so that Tab goes on from there."""
    field.clearFocus()
    if isinstance(window := field.window(), ReadingOrder):
        window.left_field = field


class ReadingOrder(WidgetMixin):
    """A mix-in that gives a window this Tab order."""

    left_field: QWidget | None = None

    def tab_regions(self) -> list[QWidget]:
        return [self]

    def focusNextPrevChild(self, forward: bool) -> bool:
        if not self.isWindow():
            return super().focusNextPrevChild(forward)
        widgets = [widget for region in self.tab_regions() for widget in _in_reading_order(region)]
        widgets, current = widgets if forward else widgets[::-1], QApplication.focusWidget()
        origin = current if current in widgets else self.left_field
        after = widgets.index(origin) + 1 if origin in widgets else 0
        # Qt also asks when the focused control vanishes. A text field would then swallow Space unasked.
        unasked = current is not None and not (current.isVisible() and current.isEnabled())
        for widget in widgets[after:] + widgets[:after]:
            if _takes_tab(widget) and not (unasked and isinstance(widget, QLineEdit)):
                widget.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
                _scroll_to(widget)
                return True
        return False


def _scroll_to(widget: QWidget) -> None:
    holder = widget.parentWidget()
    while holder and not isinstance(holder, QScrollArea):
        holder = holder.parentWidget()
    if isinstance(holder, QScrollArea):
        holder.ensureWidgetVisible(widget, 0, 24)


class Dialog(ReadingOrder, QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

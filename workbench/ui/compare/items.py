"""The parts of the song that a listening test is to use."""

from collections.abc import Callable, Hashable
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.core.errors import WorkbenchError
from workbench.core.messages import clock
from workbench.core.parameters import Number
from workbench.evaluation.listening_tests.model import USUAL_ITEM_S, Item
from workbench.io.limits import MAX_HOURS
from workbench.ui.widgets.basics import STRETCH, Button, clear, column, label, row, set_role
from workbench.ui.widgets.icons import close_button
from workbench.ui.widgets.number import NumberEdit


def item_text(item: Item) -> str:
    return f"{clock(item.start_s, 1)} to {clock(item.stop_s, 1)}"


class Items(QWidget):
    """The two times follow the selection. They can be typed too, as this window may cover the lanes."""

    def __init__(self, session: Session, monitor: Monitor, attempt: Callable[[Callable[[], object]], object]) -> None:
        super().__init__()
        self._session, self._monitor = session, monitor
        self._added: list[Item] = []
        self._times_s = [0.0, 0.0]
        self._followed: object = None
        help = "It follows the selection in the main window."
        self.fields = [
            NumberEdit(Number(name, help, 0, MAX_HOURS * 3600, unit="s"), partial(self._type, end))
            for end, name in enumerate(("Start of the item", "End of the item"))
        ]
        for field in self.fields:
            set_role(field, "")
        self.add = Button("Add", partial(attempt, self._add), "Add this part as an item.", name="Add the item")
        self._list, self._hint = column(), label("Unless you add any, this part is the only item.", "muted", wrap=True)
        times = row(self.fields[0], label("to", "muted"), self.fields[1], self.add)
        self.setLayout(column(times, self._hint, self._list))
        session.opened.connect(lambda _: self._show([]))

    @property
    def chosen(self) -> tuple[Item, ...]:
        return tuple(self._added or [self._typed()])

    def follow_selection(self) -> None:
        rendition, selection = self._session.rendition, self._monitor.selection
        if not rendition:
            return
        rate, length = rendition.mixture.rate, rendition.mixture.length
        span = (selection.start, selection.stop) if selection else (0, min(USUAL_ITEM_S * rate, length))
        if span != self._followed:
            self._followed = span
            for end, sample in enumerate(span):
                self._type(end, sample / rate)

    def _type(self, end: int, seconds: float, gesture: Hashable = None) -> None:
        rendition = self._session.rendition
        self._times_s[end] = min(seconds, rendition.mixture.length / rendition.mixture.rate if rendition else 0.0)
        self.fields[end].show_number(round(self._times_s[end], 2))

    def _typed(self) -> Item:
        if self._times_s[0] >= self._times_s[1]:
            raise WorkbenchError("an item must end after it starts")
        return Item(*self._times_s)

    def _add(self) -> None:
        self._show(list(dict.fromkeys([*self._added, self._typed()])))

    def _show(self, items: list[Item]) -> None:
        self._added = items
        self._hint.setVisible(not items)
        clear(self._list)
        for item in items:
            remove = partial(self._show, [other for other in items if other != item])
            button = close_button(f"Remove the item {item_text(item)}", remove)
            self._list.addLayout(row(label(item_text(item)), STRETCH, button))

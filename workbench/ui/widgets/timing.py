"""Timers and listeners that end with the Qt object that owns them."""

from collections.abc import Callable
from typing import ParamSpec

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from workbench.app.events import Event

Arguments = ParamSpec("Arguments")
_FRAME_MS = 24


def listen(owner: QObject, event: Event[Arguments], listener: Callable[Arguments, object]) -> None:
    """Connect the listener until its owner is destroyed. This is for parts that go before the window does."""
    disconnect = event.connect(listener)
    owner.destroyed.connect(lambda: disconnect())


def while_alive(owner: QObject, action: Callable[[], object]) -> Callable[[], object]:
    """Guard an answer that may arrive after its dialog has gone."""
    return lambda: isValid(owner) and action()


def single_shot(owner: QObject, delay_ms: int, action: Callable[[], object]) -> QTimer:
    """Return a timer that has not been started."""
    timer = QTimer(owner, singleShot=True, interval=delay_ms)
    timer.timeout.connect(lambda: action())
    return timer


def once_a_frame(owner: QObject, action: Callable[[], object]) -> Callable[[], None]:
    """Return a listener that runs `action` once, however many changes come in a frame, and after the sound has them."""
    timer = single_shot(owner, _FRAME_MS, action)
    return lambda: None if timer.isActive() else timer.start()


def keep_fresh(widget: QWidget, refresh: Callable[[], object], *events: Event[[]]) -> None:
    """Refresh a widget when it comes into view. While it is seen, do so a frame after these events or a new theme."""
    refresh_soon = once_a_frame(widget, lambda: widget.isVisible() and refresh())
    for event in events:
        listen(widget, event, refresh_soon)
    _Watcher(widget, {QEvent.Type.Show: refresh, QEvent.Type.StyleChange: refresh_soon})


class _Watcher(QObject):
    def __init__(self, widget: QWidget, actions: dict[QEvent.Type, Callable[[], object]]) -> None:
        super().__init__(widget)
        self._actions = actions
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if action := self._actions.get(event.type()):
            action()
        return False

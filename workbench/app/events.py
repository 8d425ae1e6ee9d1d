"""Change notification without Qt."""

from collections.abc import Callable
from typing import Generic, ParamSpec

Arguments = ParamSpec("Arguments")


class Event(Generic[Arguments]):
    """Calls its listeners in the order in which they were connected."""

    def __init__(self) -> None:
        self._listeners: dict[object, Callable[Arguments, object]] = {}

    def connect(self, listener: Callable[Arguments, object]) -> Callable[[], object]:
        """Return a function that disconnects the listener again. That takes effect even in the middle of an `emit`."""
        connection = object()
        self._listeners[connection] = listener
        return lambda: self._listeners.pop(connection, None)

    def emit(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        for connection in list(self._listeners):
            if listener := self._listeners.get(connection):
                listener(*args, **kwargs)

"""A session without Qt. The test's thread takes the place of the window's, and receives results only when it asks."""

import queue
import time
from collections.abc import Callable
from pathlib import Path

from workbench.session.documents import Documents
from workbench.session.session import Notice, Session

_POLL_S = 0.001
_TIMEOUT_S = 60


class Harness:
    def __init__(self) -> None:
        self._results: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.session = Session(self._results.put)
        self.documents = Documents(self.session)
        self.notices: list[Notice] = []
        self.session.noticed.connect(self.notices.append)

    def settle(self) -> None:
        """Deliver results until no background work is left.

        Nothing is delivered before this call, so whatever a test does first happens "while the work is running".
        """
        deadline = time.monotonic() + _TIMEOUT_S
        # A job hands over its result before its pool turns idle, so this order of the checks misses none.
        while self.session.busy or not self._results.empty():
            assert time.monotonic() < deadline, "the background work did not end"
            try:
                deliver = self._results.get(timeout=_POLL_S)
            except queue.Empty:
                continue
            deliver()

    def open(self, *paths: Path) -> None:
        self.documents.open(paths)
        self.settle()

    @property
    def told(self) -> str:
        """The text of all notices so far."""
        return " ".join(notice.text for notice in self.notices)

    def choose(self, title: str) -> None:
        """Press the button with this title on the newest notice that has one."""
        offers = [action for notice in self.notices for name, action in notice.actions if name == title]
        assert offers, f"no notice offers {title!r}; the notices say: {self.told}"
        offers[-1]()
        self.settle()

    def close(self) -> None:
        self.session.close()
        self.documents.close()

"""Runs a workspace on Qt's event loop: it delivers the results of background work, and ticks."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from workbench.app.workspace import Workspace

_TICK_MS = 25


class Driver(QObject):
    dispatched = Signal(object)

    def __init__(self, owner: QObject) -> None:
        """It goes with its owner. Its timer holds the workspace and all its listeners, so Python would not free it."""
        super().__init__(owner)
        self.workspace = Workspace(self.dispatched.emit)
        self.dispatched.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._ticker = QTimer(self, interval=_TICK_MS)
        self._ticker.timeout.connect(lambda: self.workspace.tick())
        self._ticker.start()

    def close(self) -> None:
        self._ticker.stop()
        self.workspace.close()

    def _deliver(self, function: Callable[[], object]) -> None:
        if self._ticker.isActive():
            function()

"""The Compare dock. The listening test is loaded when first shown, since launch time matters."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from workbench.app.comparing import Comparing
from workbench.ui.compare.snapshots import SnapshotsPanel
from workbench.ui.widgets.basics import column, scrolling
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.ui.compare.blind_window import BlindWindow


class CompareDock(QWidget):
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        super().__init__()
        self._workspace, self._window = workspace, window
        self.comparing = Comparing(workspace.session, workspace.monitor)
        self.snapshots = SnapshotsPanel(workspace, self.comparing, self.show_test)
        self.setLayout(column(scrolling(self.snapshots)))

    @cached_property
    def test(self) -> "BlindWindow":
        from workbench.ui.compare.blind_window import BlindWindow

        return BlindWindow(self._workspace, self.comparing, self._window)

    def show_test(self) -> None:
        self.test.present()

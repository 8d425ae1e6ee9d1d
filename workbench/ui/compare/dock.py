"""The Compare dock. Its content and the listening test are loaded when first shown, since launch time matters."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.session.comparing import Comparing
from workbench.ui.widgets.basics import column, scrolling
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.ui.compare.blind_window import BlindWindow
    from workbench.ui.compare.snapshots import SnapshotsPanel


class CompareDock(QWidget):
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        super().__init__()
        self._workspace, self._window = workspace, window
        self.comparing = Comparing(workspace.session, workspace.listening)

    @cached_property
    def snapshots(self) -> "SnapshotsPanel":
        from workbench.ui.compare.snapshots import SnapshotsPanel

        snapshots = SnapshotsPanel(self._workspace, self.comparing, self.show_test)
        self.setLayout(column(area := scrolling(snapshots)))
        area.show()
        return snapshots

    @cached_property
    def test(self) -> "BlindWindow":
        from workbench.ui.compare.blind_window import BlindWindow

        return BlindWindow(self._workspace, self.comparing, self._window)

    def show_test(self) -> None:
        self.test.present()

    def showEvent(self, event: QShowEvent) -> None:
        self.snapshots.refresh()

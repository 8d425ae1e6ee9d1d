"""The main window: it puts the parts in place, and remembers where the user moved them."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QMargins, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QWidget

from workbench.ui import warm_up
from workbench.ui.compare.bar import CompareBar
from workbench.ui.compare.dock import CompareDock
from workbench.ui.panels.export import ExportPanel
from workbench.ui.panels.inspector import Inspector
from workbench.ui.panels.sources import SourcesPanel
from workbench.ui.panels.view import ViewPanel
from workbench.ui.scores.panel import ScoresPanel
from workbench.ui.separate.panel import SeparatePanel
from workbench.ui.shell.banners import Banners
from workbench.ui.shell.docks import Area, Dock, arrange
from workbench.ui.shell.file_commands import FileCommands
from workbench.ui.shell.menus import Menus
from workbench.ui.shell.status import Status
from workbench.ui.shell.transport import Transport
from workbench.ui.shell.welcome import welcome
from workbench.ui.stage.panel import StagePanel
from workbench.ui.theme import ICONS
from workbench.ui.timeline.timeline import Timeline
from workbench.ui.widgets.basics import column
from workbench.ui.widgets.focus import ReadingOrder
from workbench.ui.workspace import Workspace

_FIRST_SIZE = QSize(1760, 1000)
_FRAME = QMargins(2, 32, 2, 6)
# The first picture gets the processor to itself; libraries and the sound device follow.
_SETTLE_MS = 600


class Window(ReadingOrder, QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(self)
        self.setWindowIcon(QIcon(str(ICONS / "app.svg")))
        self.setAcceptDrops(True)
        self.setDockOptions(QMainWindow.DockOption.AllowTabbedDocks | QMainWindow.DockOption.AllowNestedDocks)
        self.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        self.files, self.banners = FileCommands(workspace, self), Banners()
        self.timeline, self.export = Timeline(workspace), ExportPanel(workspace, self)
        self._pages, centre = QStackedWidget(), QWidget()
        self._pages.addWidget(welcome(self.files))
        self._pages.addWidget(self.timeline)
        layout = column(self.banners, self._pages, spacing=0)
        layout.setStretch(1, 1)
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        self.compare = CompareDock(workspace, self)
        self.compare_bar = CompareBar(workspace, self.compare.comparing)
        self.transport = Transport(workspace, self.files, self.export.present, self.compare_bar)
        self.status = Status(workspace, self.banners)
        self.addToolBar(self.transport)
        self.setStatusBar(self.status)

        self.separate, self.view, self.inspector = SeparatePanel(workspace), ViewPanel(workspace), Inspector(workspace)
        self.stage, self.scores = StagePanel(workspace), ScoresPanel(workspace, self.files.add_stems)
        self.sources = SourcesPanel(workspace, self.files.add_stems)
        right = {"View": self.view, "Stage": self.stage, "Scores": self.scores, "Sources": self.sources}
        homes: dict[Area, dict[str, QWidget]] = {
            Area.LeftDockWidgetArea: {"Separate": self.separate},
            Area.RightDockWidgetArea: {**right, "A/B": self.compare},
            Area.BottomDockWidgetArea: {"Inspector": self.inspector},
        }
        self.docks = {
            title: Dock(title, content, area, self) for area in homes for title, content in homes[area].items()
        }
        self.transport.binaural.clicked.connect(self.docks["Stage"].bring_up)
        self.docks["Scores"].visibilityChanged.connect(workspace.scoring.watch)
        self.docks["Inspector"].toggleViewAction().setShortcut("I")
        self.menus = Menus(self)

        self._may_close = False
        self._settle = workspace.timer(_SETTLE_MS, self._prepare)
        session = workspace.session
        session.noticed.connect(self.banners.tell)
        session.withdrawn.connect(self.banners.dismiss)
        session.opened.connect(lambda _: self._show_project())
        session.edited.connect(self._show_title)
        self._show_title()
        if not self.restoreGeometry(self._stored("geometry")):
            # With its frame, a window as large as the screen would hang over the edge.
            room = self.screen().availableSize().shrunkBy(_FRAME)
            self.resize(room.boundedTo(_FIRST_SIZE))
        self._settle.start()
        workspace.documents.find_abandoned(self.files.offer_recovery)

    @property
    def _has_project(self) -> bool:
        return self._pages.currentWidget() is self.timeline

    def arrange_docks(self) -> None:
        arrange(self, self.docks.values())

    def tab_regions(self) -> list[QWidget]:
        docked = [dock for dock in self.docks.values() if not dock.isFloating()]
        left = [dock.content for dock in docked if self.dockWidgetArea(dock) == Area.LeftDockWidgetArea]
        others = [dock.content for dock in docked if dock.content not in left]
        return [self.transport, *left, self.banners, self._pages, *others, self.status]

    def _stored(self, key: str) -> QByteArray:
        value = self.workspace.settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def _show_project(self) -> None:
        if not self._has_project:
            self._pages.setCurrentWidget(self.timeline)
            self.arrange_docks()
            self.restoreState(self._stored("docks"))
            for dock in self.docks.values():
                dock.toggleViewAction().setEnabled(True)
        self.banners.clear()
        self.timeline.setFocus()
        self._settle.start()

    def _prepare(self) -> None:
        warm_up.start()
        self.workspace.monitor.player.prepare()

    def _show_title(self) -> None:
        session = self.workspace.session
        self.setWindowTitle(f"{session.name}{' •' * session.has_unsaved_work} — Stem Workbench".lstrip(" —"))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """A stem on its way out to a DAW must not replace the project if it is let go too early."""
        if event.source() is None and any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        # Later, so that a question about unsaved work does not hold up the program that the files came from.
        self.workspace.session.dispatch(lambda: self.files.open_paths(paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and self._agrees_to_stop_export():
            self.files.after_saving(self._close_now)
        event.setAccepted(self._may_close)
        if self._may_close:
            self.workspace.settings.setValue("geometry", self.saveGeometry())
            if self._has_project:
                self.workspace.settings.setValue("docks", self.saveState())
            self.hide()
            self.workspace.close()

    def _agrees_to_stop_export(self) -> bool:
        buttons = QMessageBox.StandardButton
        question = "An export is still running. Stop it and quit?"
        return (
            not self.workspace.exporting.jobs.busy or self.files.ask(question, buttons.Yes | buttons.No) == buttons.Yes
        )

    def _close_now(self) -> None:
        self._may_close = True
        self.close()

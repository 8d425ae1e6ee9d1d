"""The main window: it puts the parts in place, and remembers where the user moved them."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QMargins, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QWidget

from workbench.app.beats import MAX_UNASKED_S
from workbench.io.folders import state_folder
from workbench.ui import warm_up
from workbench.ui.compare.bar import CompareBar
from workbench.ui.driver import Driver
from workbench.ui.panels.export import ExportPanel
from workbench.ui.separate.panel import SeparatePanel
from workbench.ui.separate.step_card import StepCard
from workbench.ui.shell.banners import Banners
from workbench.ui.shell.docks import Area, Dock, arrange
from workbench.ui.shell.file_commands import FileCommands
from workbench.ui.shell.menus import Menus
from workbench.ui.shell.rail import Rail
from workbench.ui.shell.status import Status
from workbench.ui.shell.transport import Transport
from workbench.ui.shell.welcome import welcome
from workbench.ui.theme import ICONS, THEMES
from workbench.ui.timeline.timeline import Timeline
from workbench.ui.widgets.basics import column, discard, scrolling
from workbench.ui.widgets.focus import ReadingOrder
from workbench.ui.widgets.timing import single_shot

if TYPE_CHECKING:
    from workbench.ui.compare.blind_window import BlindWindow
    from workbench.ui.compare.snapshots import SnapshotsPanel
    from workbench.ui.help.manual import Manual
    from workbench.ui.panels.inspector import Inspector
    from workbench.ui.panels.song_queue import SongQueuePanel
    from workbench.ui.panels.sources import SourcesPanel
    from workbench.ui.panels.view import ViewPanel
    from workbench.ui.scores.panel import ScoresPanel
    from workbench.ui.stage.panel import StagePanel

_FIRST_SIZE = QSize(1760, 1000)
_FRAME = QMargins(2, 32, 2, 6)
# The first picture gets the processor to itself; libraries and the sound device follow.
_SETTLE_MS = 600
# Qt ignores an arrangement of the panels that was saved under another number.
_LAYOUT_VERSION = 1


class Window(ReadingOrder, QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.settings = QSettings(str(state_folder() / "settings.ini"), QSettings.Format.IniFormat)
        THEMES.get(str(self.settings.value("theme")), THEMES["dark"]).apply()
        self.driver = Driver(self)
        self.workspace = workspace = self.driver.workspace
        session, monitor = workspace.session, workspace.monitor
        self.setWindowIcon(QIcon(str(ICONS / "app.svg")))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # Qt's own menu of panels; the rail has them.
        self.setDockOptions(QMainWindow.DockOption.AllowTabbedDocks | QMainWindow.DockOption.AllowNestedDocks)
        self.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        self.files = FileCommands(session, workspace.documents, workspace.stored_view, self.settings, self)
        self._pages, centre = QStackedWidget(), QWidget()
        self.banners, self.timeline = Banners(centre), Timeline(workspace)
        self.export = ExportPanel(session, monitor, workspace.exporting, self.settings, self)
        self._welcome = welcome(self.files, self.show_song_queue, self.show_manual)
        self._pages.addWidget(self._welcome)
        self._pages.addWidget(self.timeline)
        centre.setLayout(column(self._pages))
        self.setCentralWidget(centre)
        self.compare_bar = CompareBar(monitor, workspace.comparing)
        self.transport = Transport(
            session,
            monitor,
            workspace.viewport,
            workspace.practising,
            workspace.beats,
            self.files,
            self.export.present,
            self.compare_bar,
        )
        self.status = Status(session, monitor, workspace.activity, self.settings, self.banners)
        workspace.viewport.pointed.connect(self.status.readout.setText)
        self.addToolBar(self.transport)
        self.setStatusBar(self.status)
        self.docks = self._build_docks()
        self.docks["Separate"].fill()  # Even while it is folded, it takes the recipes that are opened.
        self._folded: list[Dock] = []
        self.rail = Rail(self.docks.values())
        self.addToolBar(Qt.ToolBarArea.RightToolBarArea, self.rail)
        for bar in (self.transport, self.rail):  # Nothing on them can work until there is a song.
            bar.hide()
        self.transport.binaural.clicked.connect(self.docks["Stage"].bring_up)
        self.docks["Scores"].visibilityChanged.connect(workspace.scoring.watch)
        self.menus = Menus(self)

        self._may_close = False
        self._settle = single_shot(self, _SETTLE_MS, self._prepare)
        workspace.selection_export_wanted.connect(self._export_selection)
        workspace.song_queue.wanted.connect(self.show_song_queue)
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

    def _build_docks(self) -> dict[str, Dock]:
        workspace = self.workspace
        session, monitor, viewport, colours = (
            workspace.session,
            workspace.monitor,
            workspace.viewport,
            workspace.colours,
        )
        new_card = partial(
            StepCard, session, monitor, viewport, colours, workspace.regions, workspace.tuning, workspace.inference
        )
        self.separate = SeparatePanel(
            session,
            monitor,
            workspace.documents,
            workspace.regions,
            workspace.tuning,
            workspace.plugins,
            workspace.following.begin,
            new_card,
        )
        left, right, bottom = Area.LeftDockWidgetArea, Area.RightDockWidgetArea, Area.BottomDockWidgetArea
        homes: list[tuple[str, str, Callable[[], QWidget], Area]] = [
            ("Separate", "The steps that split the song.", lambda: self.separate, left),
            ("View", "How the spectrogram is drawn.", lambda: self.view, right),
            ("Stage", "Place the stems around your head.", lambda: self.stage, right),
            ("Scores", "Measure the stems against the true ones.", lambda: self.scores, right),
            ("Sources", "Load true stems, or those of another tool.", lambda: self.sources, right),
            ("Compare", "Keep snapshots, and compare them by ear.", lambda: scrolling(self.snapshots), right),
            ("Inspector", "Other views of the selection.", lambda: self.inspector, bottom),
        ]
        return {title: Dock(title, purpose, build, area, self) for title, purpose, build, area in homes}

    # These parts are loaded and built when they are first shown, since launch time matters.

    @cached_property
    def view(self) -> "ViewPanel":
        from workbench.ui.panels.view import ViewPanel

        workspace = self.workspace
        return ViewPanel(workspace.session, workspace.viewport, workspace.waveforms)

    @cached_property
    def stage(self) -> "StagePanel":
        from workbench.ui.stage.panel import StagePanel

        workspace = self.workspace
        return StagePanel(
            workspace.cast, workspace.ear_responses, workspace.monitor, workspace.colours, workspace.documents
        )

    @cached_property
    def scores(self) -> "ScoresPanel":
        from workbench.ui.scores.panel import ScoresPanel

        workspace = self.workspace
        return ScoresPanel(
            workspace.session, workspace.monitor, workspace.scoring, workspace.colours, self.files.add_stems
        )

    @cached_property
    def sources(self) -> "SourcesPanel":
        from workbench.ui.panels.sources import SourcesPanel

        workspace = self.workspace
        return SourcesPanel(workspace.session, workspace.monitor, self.files.add_stems)

    @cached_property
    def snapshots(self) -> "SnapshotsPanel":
        from workbench.ui.compare.snapshots import SnapshotsPanel

        workspace = self.workspace
        return SnapshotsPanel(workspace.monitor, workspace.comparing, self.show_blind_test)

    @cached_property
    def inspector(self) -> "Inspector":
        from workbench.ui.panels.inspector import Inspector

        workspace = self.workspace
        return Inspector(workspace.inspecting, workspace.colours)

    @cached_property
    def blind_test(self) -> "BlindWindow":
        from workbench.ui.compare.blind_window import BlindWindow

        workspace = self.workspace
        testing, toggle_play = workspace.blind_testing, workspace.viewport.toggle_play
        return BlindWindow(workspace.session, workspace.monitor, testing, toggle_play, self)

    @cached_property
    def song_queue(self) -> "SongQueuePanel":
        from workbench.ui.panels.song_queue import SongQueuePanel

        workspace = self.workspace
        controllers = (workspace.session, workspace.monitor, workspace.documents, workspace.song_queue)
        return SongQueuePanel(*controllers, self.files.ask_for_songs, self.settings, self)

    @cached_property
    def manual(self) -> "Manual":
        from workbench.ui.help.manual import Manual

        return Manual(self)

    def show_manual(self) -> None:
        self.manual.show_page()

    def show_about(self) -> None:
        from workbench.ui.help.about import About
        from workbench.ui.help.pages import CREDITS

        About(lambda: self.manual.show_page(CREDITS), self).show()

    def show_song_queue(self) -> None:
        self.song_queue.present()

    def show_blind_test(self) -> None:
        self.blind_test.present()

    @property
    def _has_project(self) -> bool:
        return self._pages.currentWidget() is self.timeline

    def arrange_docks(self) -> None:
        arrange(self, self.docks.values())

    def fold_side_panels(self) -> None:
        """Give the lanes the whole width. If they have it already, bring back the panels that were folded last."""
        if open_docks := [dock for dock in self.docks.values() if dock.is_open_at_a_side]:
            self._folded = open_docks
            for dock in open_docks:
                dock.hide()
        else:
            for dock in self._folded or [self.docks["Separate"]]:
                dock.bring_up()

    def tab_regions(self) -> list[QWidget]:
        docked = [dock for dock in self.docks.values() if dock.isVisible() and not dock.isFloating()]
        left = [dock.content for dock in docked if self.dockWidgetArea(dock) == Area.LeftDockWidgetArea]
        others = [dock.content for dock in docked if dock.content not in left]
        return [self.transport, *left, self._pages, self.banners, *others, self.rail, self.status]

    def _stored(self, key: str) -> QByteArray:
        value = self.settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def _show_project(self) -> None:
        if not self._has_project:
            self._pages.removeWidget(self._welcome)  # Even unseen, it would keep the window from getting narrow.
            discard(self._welcome)
            self.arrange_docks()
            self.restoreState(self._stored("docks"), _LAYOUT_VERSION)
            self.transport.show()
            self.rail.show()
        self.banners.clear()
        self.timeline.setFocus()
        self._settle.start()

    def _prepare(self) -> None:
        warm_up.start()
        self.workspace.monitor.player.prepare()
        self.workspace.beats.find(MAX_UNASKED_S)

    def _export_selection(self) -> None:
        self.export.present()
        self.export.range.passage.setChecked(True)

    def _show_title(self) -> None:
        session = self.workspace.session
        unsaved = " •" if session.has_unsaved_work else ""
        self.setWindowTitle(f"{session.name}{unsaved} — Stem Workbench".lstrip(" —"))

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
            self.settings.setValue("geometry", self.saveGeometry())
            if self._has_project:
                self.settings.setValue("docks", self.saveState(_LAYOUT_VERSION))
            self.hide()
            for timer in self.findChildren(QTimer):
                timer.stop()
            self.driver.close()
            self.settings.sync()

    def _agrees_to_stop_export(self) -> bool:
        buttons = QMessageBox.StandardButton
        question = "An export is still running. Stop it and quit?"
        is_running = self.workspace.exporting.jobs.busy or self.workspace.song_queue.jobs.busy
        return not is_running or self.files.ask(question, buttons.Yes | buttons.No) == buttons.Yes

    def _close_now(self) -> None:
        self._may_close = True
        self.close()

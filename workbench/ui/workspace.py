"""Everything that the parts of the window share. They talk through it, and not to each other."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSettings, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from workbench.app.documents import Documents
from workbench.app.events import Event
from workbench.app.exporting import Exporting
from workbench.app.inference import Inference
from workbench.app.monitor import Monitor
from workbench.app.resuming import Resuming
from workbench.app.scoring import Scoring
from workbench.app.session import Session
from workbench.app.tuning import Tuning
from workbench.core.errors import WorkbenchError
from workbench.engine.cache import Cache, Share
from workbench.engine.jobs import Job
from workbench.engine.scan import THREADS
from workbench.engine.threads import Priority
from workbench.io.folders import state_folder
from workbench.spectrograms.colours import Levels, colour_range
from workbench.spectrograms.settings import View
from workbench.spectrograms.waveform import Overview
from workbench.ui.theme import THEMES, StemColours
from workbench.ui.viewport import Viewport

_TICK_MS = 25
_FRAME_MS = 24
_RECOVERY_DELAY_MS = 1000
_WATCH_MS = 3000
_TUNING_MS = 250
_WAVEFORM_STEPS = 16


class _OnShow(QObject):
    def __init__(self, widget: QWidget, action: Callable[[], object]) -> None:
        super().__init__(widget)
        self._action = action
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._action()
        return False


class Workspace(QObject):
    _dispatched = Signal(object)

    def __init__(self, owner: QObject) -> None:
        """It goes with its owner. Its timers hold it and all its listeners, so Python alone would never free it."""
        super().__init__(owner)
        self._dispatched.connect(self._run, Qt.ConnectionType.QueuedConnection)
        self._closed = False
        self._soon: dict[Callable[[], object], QTimer] = {}
        self.settings = QSettings(str(state_folder() / "settings.ini"), QSettings.Format.IniFormat)
        self.theme = THEMES.get(str(self.settings.value("theme")), THEMES["dark"])
        self.theme.apply()

        self.session = Session(self._dispatched.emit)
        self.documents = Documents(self.session)
        self.monitor = Monitor(self.session)
        self._resuming = Resuming(self.session, self.monitor)
        self.exporting = Exporting(self.session, self.monitor)
        self.inference = Inference(self.session)
        self.scoring, self.tuning = Scoring(self.session, self.monitor), Tuning(self.session, self.monitor)
        self.viewport = Viewport()
        self.colours = StemColours()
        self.overview: Overview | None = None
        self.tiles = self.session.jobs.queue(Priority.VIEW, THREADS)
        self.tile_cache = Cache(Share.TILES)
        self._scanning = self.session.jobs.queue(Priority.BACKGROUND)

        self.ticked: Event[[]] = Event()
        """Forty times a second, for playheads, meters and progress."""
        self.rethemed: Event[[]] = Event()
        self.scanned: Event[[]] = Event()
        """More of the waveform is known."""
        self.pointed: Event[[str]] = Event()
        """With the readout for the place under the pointer."""

        self._scanned, self._position = 0, 0
        self._recovery_timer = self.timer(_RECOVERY_DELAY_MS, self._keep_for_recovery)
        self._ticker = QTimer(self, interval=_TICK_MS)
        self._ticker.timeout.connect(self._tick)
        self._ticker.start()
        self._watch_timer = self.timer(_WATCH_MS, self.documents.watch_files)
        self._watch_timer.setSingleShot(False)
        self._watch_timer.start()
        self._tuning_ends = self.timer(_TUNING_MS, lambda: self.tiles.limit(THREADS))
        self.session.edited.connect(self._make_way_for_sound)
        self.session.opened.connect(self._start_afresh)
        self.viewport.restyled.connect(lambda: self.session.restyle((self.viewport.views, self.viewport.by_stem)))
        self.session.rendered.connect(self._follow_rendition)
        self.session.edited.connect(lambda: self._recovery_timer.isActive() or self._recovery_timer.start())

    def timer(self, delay_ms: int, action: Callable[[], object]) -> QTimer:
        """A single shot that has not been started."""
        timer = QTimer(self, singleShot=True, interval=delay_ms)
        timer.timeout.connect(lambda: self._closed or action())
        return timer

    def soon(self, action: Callable[[], object]) -> Callable[[], None]:
        """A listener that runs `action` once, however many changes come in a frame, and after the sound has them."""
        timer = self._soon.get(action) or self._soon.setdefault(action, self.timer(_FRAME_MS, action))
        return lambda: None if self._closed or timer.isActive() else timer.start()

    def keep_fresh(self, widget: QWidget, refresh: Callable[[], object], *events: Event[[]]) -> None:
        """Refresh a widget `soon` after these events while it is visible, and whenever it comes into view."""
        listener = self.soon(lambda: widget.isVisible() and refresh())
        for event in events:
            event.connect(listener)
        _OnShow(widget, refresh)

    def stored_view(self) -> dict[str, Any]:
        return self.viewport.stored() | self._resuming.stored() | {"colours": self.colours.stored()}

    @staticmethod
    def while_alive(widget: QObject, action: Callable[[], object]) -> Callable[[], object]:
        """For answers that may arrive after their dialog has gone."""
        return lambda: isValid(widget) and action()

    def toggle_play(self) -> None:
        self.monitor.toggle_play()
        if self.monitor.playing and self.viewport.follow:
            self.viewport.reveal(self.monitor.player.position)

    def go_to_start(self) -> None:
        loop = self.monitor.player.controls.loop
        self.monitor.player.seek(loop[0] if loop else 0)
        self.viewport.reveal(self.monitor.player.position)

    def set_theme(self, name: str) -> None:
        self.theme = THEMES[name]
        self.settings.setValue("theme", name)
        self.theme.apply()
        self.rethemed.emit()

    @property
    def peak(self) -> float:
        """The mixture's largest sample. Until it is known, full scale."""
        return self.overview.peak if self.overview and self.overview.complete else 1.0

    def levels(self, view: View) -> Levels:
        return colour_range(view, self.peak)

    def hear_lanes(self) -> None:
        """Stop auditioning, so that a change to a fader or a step can be heard."""
        if self.monitor.alone:
            self.monitor.hear(None)

    def close(self) -> None:
        self._closed = True
        self._ticker.stop()
        self.session.library.close()  # First, since the render thread may be waiting for a decoder.
        self.monitor.player.close()
        self.session.close()
        self.documents.close()
        self.settings.sync()

    def _run(self, function: Callable[[], object]) -> None:
        if not self._closed:
            function()

    def _start_afresh(self, view: Mapping[str, Any]) -> None:
        self.colours, self.overview = StemColours(view.get("colours")), None
        self.viewport.restore(view)

    def _follow_rendition(self) -> None:
        rendition = self.session.rendition
        assert rendition
        self.colours.follow((*rendition.lanes, *self.monitor.staging.added), rendition.graph.identity)
        if not self.overview or self.overview.signal.key != rendition.mixture.key:
            self.overview, self._scanned = Overview(rendition.mixture), 0
            self._scanning.replace([Job(self.overview.scan, lambda _: self._tick())])
        self.viewport.set_length(rendition.mixture.length)

    def _make_way_for_sound(self) -> None:
        """While a slider is dragged during playback, the sound is rendered again and again, and needs a core."""
        if self.monitor.playing:
            self.tiles.limit(THREADS - 1)
            self._tuning_ends.start()

    def _keep_for_recovery(self) -> None:
        self.documents.keep_for_recovery(self.stored_view())

    def _tick(self) -> None:
        player, viewport = self.monitor.player, self.viewport
        try:
            player.poll()
        except WorkbenchError as problem:
            self.session.fail(problem)
        overview = self.overview
        # A new waveform at every tick would take processor time from the first picture.
        unshown = overview.scanned - self._scanned if overview else 0
        if overview and unshown and (overview.complete or unshown > overview.signal.length / _WAVEFORM_STEPS):
            self._scanned = overview.scanned
            self.scanned.emit()
        # Users who have scrolled away from the playhead are left where they are.
        was_in_view, self._position = viewport.start <= self._position <= viewport.stop, player.position
        self.inference.playhead = self._position
        if viewport.follow and was_in_view:
            viewport.reveal(self._position)
        self.ticked.emit()

"""What part of the sound is in view, and how it is drawn. It is saved with the project, but is no edit to undo."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from workbench.app.events import Event
from workbench.app.lane_layout import LaneLayout
from workbench.app.monitor import Monitor, Selection
from workbench.app.resuming import DAMAGE, LONGEST, interval
from workbench.app.session import Session
from workbench.app.snapping import Snap
from workbench.core.errors import WorkbenchError
from workbench.spectrograms.settings import DEFAULT_VIEW, View

_MIN_SAMPLES = 16


class Viewport:
    def __init__(self, session: Session, monitor: Monitor) -> None:
        self.length = 1
        self.start, self.stop = 0.0, 1.0
        """In samples."""
        self.band: tuple[float, float] | None = None
        """The frequencies in view, in hertz; None is all."""
        self.views: list[View] = [DEFAULT_VIEW]
        """One, or two side by side."""
        self.side = 0
        """The view whose settings are being edited."""
        self.by_stem = True
        self.follow = True
        self.collapsed: frozenset[str] = frozenset()
        self.lanes = LaneLayout(session)
        self.draft: Selection | None = None
        """The selection while it is being dragged."""
        self.snap = Snap()
        """The beat grid keeps this up to date."""
        self.moved: Event[[]] = Event()
        self.restyled: Event[[]] = Event()
        self.pointed: Event[[str]] = Event()
        """With the readout for the place under the pointer."""
        self._session, self._monitor = session, monitor
        self._playhead = 0
        self.lanes.changed.connect(self.restyled.emit)
        self.restyled.connect(lambda: session.restyle((self.views, self.by_stem, self.lanes.arrangement)))
        session.opened.connect(self._restore)
        session.rendered.connect(self._follow_rendition)
        monitor.ticked.connect(self._follow_playhead)

    @property
    def rate(self) -> int:
        """The audio's sample rate, or a common one while there is none."""
        return self._session.rendition.mixture.rate if self._session.rendition else 44_100

    @property
    def span(self) -> float:
        return self.stop - self.start

    @property
    def view(self) -> View:
        """The view that is being edited. Exports and the inspector use it too."""
        return self.view_on(self.side)

    def view_on(self, side: int) -> View:
        return self.views[min(side, len(self.views) - 1)]

    def sample_of(self, seconds: float) -> int:
        """The nearest sample of the song."""
        return min(round(seconds * self.rate), self.length - 1)

    def is_collapsed(self, address: str) -> bool:
        return address in self.collapsed and address != self.lanes.maximised

    def show(self, start: float, span: float) -> None:
        span = min(max(span, _MIN_SAMPLES), self.length)
        self.start = min(max(start, 0), self.length - span)
        self.stop = self.start + span
        self.moved.emit()

    def zoom(self, factor: float, anchor: float) -> None:
        """The sample `anchor` stays where it is."""
        span = min(max(self.span * factor, _MIN_SAMPLES), self.length)
        self.show(anchor - (anchor - self.start) * span / self.span, span)

    def zoom_at_playhead(self, factor: float) -> None:
        """Zoom around the playhead if that is in view, and else around the middle."""
        position = self._monitor.player.position
        self.zoom(factor, position if self._shows(position) else self.start + self.span / 2)

    def zoom_to_selection(self) -> None:
        if selection := self._monitor.selection:
            self.band = selection.band
            self.show(selection.start, selection.stop - selection.start)

    def fit(self) -> None:
        self.band = None
        self.show(0, self.length)

    def show_band(self, band: tuple[float, float] | None) -> None:
        self.band = band
        self.moved.emit()

    def reveal(self, sample: int) -> None:
        if not self._shows(sample):
            self.show(sample - 0.03 * self.span, self.span)

    def toggle_play(self) -> None:
        """Play or pause. Playing brings the playhead into view if the view follows it."""
        self._monitor.toggle_play()
        if self._monitor.playing and self.follow:
            self.reveal(self._monitor.player.position)

    def go_to_start(self) -> None:
        """Move the playhead and the view to the start of the loop, or else of the file."""
        player = self._monitor.player
        player.seek(player.controls.loop[0] if player.controls.loop else 0)
        self.reveal(player.position)

    def restyle(self, **changes: Any) -> None:
        for name, value in changes.items():
            setattr(self, name, value)
        self.restyled.emit()

    def change_view(self, index: int, changes: Mapping[str, Any]) -> None:
        self.restyle(views=[view.changed(changes) if n == index else view for n, view in enumerate(self.views)])

    def compare(self, wanted: bool) -> None:
        """The second view starts with a shorter window, the comparison that most people are after."""
        first = self.views[0]
        second = first.changed({"window_length": max(32, first.window_length // 8)})
        self.restyle(views=[first, second] if wanted else [first], side=int(wanted))

    def stored(self) -> dict[str, Any]:
        return {
            "samples": [self.start, self.stop],
            "band_hz": self.band and list(self.band),
            "views": [view.values() for view in self.views],
            "by_stem": self.by_stem,
            "collapsed": sorted(self.collapsed),
            "lanes": self.lanes.stored(),
        }

    def _shows(self, sample: int) -> bool:
        return self.start <= sample <= self.stop

    def _restore(self, stored: Mapping[str, Any]) -> None:
        """A plain song has nothing stored, and keeps the present settings."""
        self.length, self.start, self.stop = int(LONGEST), 0.0, LONGEST
        self.band, self.collapsed, self.side = None, frozenset(), 0
        self.views = [view.changed({"auto_range": True}) for view in self.views]
        self.lanes.restore(stored.get("lanes"))
        if stored:
            with suppress(*DAMAGE, WorkbenchError):
                self.views = [View(**values) for values in stored["views"][:2]] or self.views
                self.by_stem = bool(stored["by_stem"])
                self.collapsed = frozenset(map(str, stored["collapsed"]))
                self.start, self.stop = interval(stored["samples"])
                self.band = interval(stored["band_hz"]) if stored["band_hz"] else None
        self.restyled.emit()

    def _follow_rendition(self) -> None:
        rendition = self._session.rendition
        if rendition and rendition.mixture.length != self.length:
            was_fitted = self.span >= self.length
            self.length = rendition.mixture.length
            self.show(self.start, self.length if was_fitted else self.span)

    def _follow_playhead(self) -> None:
        """Users who have scrolled away from the playhead are left where they are."""
        was_in_view = self._shows(self._playhead)
        self._playhead = self._monitor.player.position
        if self.follow and was_in_view:
            self.reveal(self._playhead)

"""What part of the sound is in view, and how it is drawn. It is saved with the project, but is no edit to undo."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from workbench.app.events import Event
from workbench.app.monitor import Selection
from workbench.app.resuming import DAMAGE, LONGEST, interval
from workbench.core.errors import WorkbenchError
from workbench.spectrograms.settings import DEFAULT_VIEW, View

_FEWEST_SAMPLES = 16


class Viewport:
    def __init__(self) -> None:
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
        self.draft: Selection | None = None
        """The selection while it is being dragged."""
        self.moved: Event[[]] = Event()
        self.restyled: Event[[]] = Event()

    @property
    def span(self) -> float:
        return self.stop - self.start

    @property
    def view(self) -> View:
        """The one being edited, which exports and the inspector use too."""
        return self.views[min(self.side, len(self.views) - 1)]

    def show(self, start: float, span: float) -> None:
        span = min(max(span, _FEWEST_SAMPLES), self.length)
        self.start = min(max(start, 0), self.length - span)
        self.stop = self.start + span
        self.moved.emit()

    def zoom(self, factor: float, anchor: float) -> None:
        """The sample `anchor` stays where it is."""
        span = min(max(self.span * factor, _FEWEST_SAMPLES), self.length)
        self.show(anchor - (anchor - self.start) * span / self.span, span)

    def fit(self) -> None:
        self.band = None
        self.show(0, self.length)

    def show_band(self, band: tuple[float, float] | None) -> None:
        self.band = band
        self.moved.emit()

    def reveal(self, sample: int) -> None:
        if not self.start <= sample <= self.stop:
            self.show(sample - 0.03 * self.span, self.span)

    def set_length(self, length: int) -> None:
        if length != self.length:
            was_fitted, self.length = self.span >= self.length, length
            self.show(self.start, length if was_fitted else self.span)

    def restyle(self, **changes: Any) -> None:
        for name, value in changes.items():
            setattr(self, name, value)
        self.restyled.emit()

    def change_view(self, index: int, changes: Mapping[str, Any]) -> None:
        self.restyle(views=[view.changed(changes) if n == index else view for n, view in enumerate(self.views)])

    def compare(self, wanted: bool) -> None:
        """The second view starts with a shorter window, the comparison that most people are after."""
        first = self.views[0]
        self.restyle(
            views=[first, first.changed({"window_length": max(32, first.window_length // 8)})][: 1 + wanted],
            side=int(wanted),
        )

    def stored(self) -> dict[str, Any]:
        return {
            "samples": [self.start, self.stop],
            "band_hz": self.band and list(self.band),
            "views": [view.values() for view in self.views],
            "by_stem": self.by_stem,
            "collapsed": sorted(self.collapsed),
        }

    def restore(self, stored: Mapping[str, Any]) -> None:
        """A plain song keeps the present settings."""
        self.length, self.start, self.stop, self.band, self.collapsed = int(LONGEST), 0.0, LONGEST, None, frozenset()
        self.views, self.side = [view.changed({"auto_range": True}) for view in self.views], 0
        with suppress(*DAMAGE, WorkbenchError):
            self.views = [View(**values) for values in stored["views"][:2]] or self.views
            self.by_stem, self.collapsed = bool(stored["by_stem"]), frozenset(map(str, stored["collapsed"]))
            self.start, self.stop = interval(stored["samples"])
            self.band = interval(stored["band_hz"])
        self.restyled.emit()

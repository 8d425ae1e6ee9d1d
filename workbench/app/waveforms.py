"""The mixture's waveform and peak, which a scan of the whole file finds in the background."""

from functools import partial

from workbench.app.events import Event
from workbench.app.session import Session
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.spectrograms.colours import Levels, colour_range
from workbench.spectrograms.settings import View
from workbench.spectrograms.waveform import Overview, Waveform

# A new waveform at every tick would take processor time from the first spectrogram.
_UPDATES_PER_SCAN = 16


class Waveforms:
    def __init__(self, session: Session) -> None:
        self.overview: Overview | None = None
        self.scanned: Event[[]] = Event()
        """More of the waveform is known."""
        self.drawing = session.jobs.queue(Priority.VIEW)
        self._session, self._scanning = session, session.jobs.queue(Priority.BACKGROUND)
        self._announced = 0
        session.opened.connect(lambda _: self._forget())
        session.rendered.connect(self._follow_rendition)

    @property
    def peak(self) -> float:
        """The mixture's largest sample, or full scale until that is known."""
        return self.overview.peak if self.overview and self.overview.complete else 1.0

    def levels(self, view: View) -> Levels:
        """Return the ends of the view's colour scale. Automatic ones follow the peak."""
        return colour_range(view, self.peak)

    def announce_progress(self) -> None:
        overview = self.overview
        if not overview or overview.scanned == self._announced:
            return
        if overview.complete or overview.scanned - self._announced > overview.signal.length / _UPDATES_PER_SCAN:
            self._announced = overview.scanned
            self.scanned.emit()

    def _forget(self) -> None:
        self.overview = None

    def _follow_rendition(self) -> None:
        rendition = self._session.rendition
        if rendition and not (self.overview and self.overview.signal.key == rendition.mixture.key):
            self.overview, self._announced = Overview(rendition.mixture), 0
            self._scanning.replace([Job(self.overview.scan, lambda _: self.announce_progress())])


class WaveformPicture:
    """The part of the waveform that one strip shows."""

    def __init__(self, waveforms: Waveforms) -> None:
        self.waveform: Waveform | None = None
        self.arrived: Event[[]] = Event()
        self._waveforms = waveforms
        self._requested: object = None

    def forget(self) -> None:
        self.waveform = self._requested = None

    def request(self, first_sample: float, last_sample: float, width: int, height: int) -> None:
        overview = self._waveforms.overview
        if not overview:
            self.forget()
            return
        start, stop = int(first_sample), min(int(last_sample) + 2, overview.signal.length)
        request = (overview, overview.scanned, start, stop, width, height)
        if request != self._requested and start < stop:
            self._requested = request
            job = Job(lambda _: overview.draw(start, stop, width, height), partial(self._receive, overview), grace_s=0)
            self._waveforms.drawing.replace([job], self)

    def _receive(self, overview: Overview, waveform: Waveform) -> None:
        if overview is self._waveforms.overview:
            self.waveform = waveform
            self.arrived.emit()

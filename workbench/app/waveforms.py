"""The waveforms, which are found in the background: the mixture's as a whole, and a stem's where it is in view."""

from collections.abc import Collection
from functools import partial
from itertools import islice

from workbench.app.events import Event
from workbench.app.inference import Inference
from workbench.app.session import Session
from workbench.core.arrays import Progress
from workbench.engine.jobs import Job
from workbench.engine.signals import Scope, read_together
from workbench.engine.threads import Priority
from workbench.project.steps import MIXTURE
from workbench.spectrograms.colours import Levels, colour_range
from workbench.spectrograms.settings import View
from workbench.spectrograms.waveform import Overview, Waveform

# A new waveform at every tick would take processor time from the first spectrogram.
_UPDATES_PER_SCAN = 16
_SPANS_PER_STEM_JOB = 3


class Waveforms:
    def __init__(self, session: Session, inference: Inference) -> None:
        self.overview: Overview | None = None
        """The mixture's."""
        self.scanned: Event[[]] = Event()
        """More of the waveform is known."""
        self.drawing = session.jobs.queue(Priority.VIEW)
        self._session, self._scanning = session, session.jobs.queue(Priority.BACKGROUND)
        self._inference, self._scanning_stems = inference, session.jobs.queue(Priority.VIEW)
        self._stems: dict[str, Overview] = {}
        """By the key of their signal."""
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

    def overview_of(self, address: str) -> Overview | None:
        if address == MIXTURE:
            return self.overview
        rendition = self._session.rendition
        if not (rendition and (signal := rendition.signals.get(address))):
            return None
        if signal.key not in self._stems:
            self._stems[signal.key] = Overview(signal)
        return self._stems[signal.key]

    def scan_stems(self, addresses: Collection[str], start: float, stop: float) -> None:
        """Find the next few seconds that these stems lack in this span. `scanned` tells when to ask for more.

        The stems are read together, so that their step runs once, and only where no model has yet to run.
        """
        overviews = [overview for address in addresses if (overview := self.overview_of(address))]
        overviews = [overview for overview in overviews if overview.gaps(start, stop)]
        gaps = sorted({gap for overview in overviews for gap in overview.gaps(start, stop)})
        ready = list(islice((gap for gap in gaps if self._inference.is_ready(*gap)), _SPANS_PER_STEM_JOB))
        signals = [overview.signal for overview in overviews]

        def scan(progress: Progress) -> None:
            for done, (first, last) in enumerate(ready):
                progress(done / len(ready))
                for overview, audio in zip(overviews, read_together(signals, first, last, Scope()), strict=True):
                    overview.add(first, audio)

        key = ([signal.key for signal in signals], ready[:1])
        self._scanning_stems.replace([Job(scan, lambda _: self.scanned.emit(), key=key, grace_s=0)] if ready else [])

    def announce_progress(self) -> None:
        overview = self.overview
        if not overview or overview.scanned == self._announced:
            return
        if overview.complete or overview.scanned - self._announced > overview.signal.length / _UPDATES_PER_SCAN:
            self._announced = overview.scanned
            self.scanned.emit()

    def _forget(self) -> None:
        self.overview, self._stems = None, {}

    def _follow_rendition(self) -> None:
        rendition = self._session.rendition
        keys = {signal.key for signal in rendition.signals.values()} if rendition else ()
        self._stems = {key: overview for key, overview in self._stems.items() if key in keys}
        if rendition and not (self.overview and self.overview.signal.key == rendition.mixture.key):
            self.overview, self._announced = Overview(rendition.mixture), 0
            self._scanning.replace([Job(self.overview.scan, lambda _: self.announce_progress())])


class WaveformPicture:
    """The part of a waveform that one strip shows."""

    def __init__(self, waveforms: Waveforms) -> None:
        self.waveform: Waveform | None = None
        self.arrived: Event[[]] = Event()
        self._waveforms = waveforms
        self._requested: object = None
        self._wanted: Overview | None = None
        self._drawn: Overview | None = None

    @property
    def is_outdated(self) -> bool:
        """Whether `waveform` is that of an earlier sound, which stands in."""
        return self._drawn is not self._wanted

    def forget(self) -> None:
        self.waveform = self._requested = self._wanted = self._drawn = None

    def request(self, address: str, first_sample: float, last_sample: float, width: int, height: int) -> None:
        """All lanes are drawn to the mixture's scale, so that their sizes can be compared."""
        self._wanted = overview = self._waveforms.overview_of(address)
        mixture = self._waveforms.overview
        if not (overview and mixture):
            self.forget()
            return
        start, stop = int(first_sample), min(int(last_sample) + 2, overview.signal.length)
        if address != MIXTURE and overview.gaps(first_sample, last_sample):
            # A picture with holes is better than none, but worse than the stand-in. Reading might wait for a model.
            has_stand_in = self.waveform is not None and self.is_outdated
            if has_stand_in or not overview.is_summarised(start, stop, width):
                return
        request = (overview, overview.scanned, mixture.peak, start, stop, width, height)
        if request != self._requested and start < stop and width > 0:
            self._requested = request
            draw = partial(overview.draw, start, stop, width, height, mixture.peak)
            job = Job(lambda _: draw(), partial(self._receive, overview), grace_s=0)
            self._waveforms.drawing.replace([job], self)

    def _receive(self, overview: Overview, waveform: Waveform) -> None:
        if overview is self._wanted:
            self.waveform, self._drawn = waveform, overview
            self.arrived.emit()

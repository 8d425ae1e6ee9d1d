"""What is heard: the stems, the stage, the mixture, one signal alone, or the selected patch of time and frequency."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from workbench.app.events import Event
from workbench.app.session import Session
from workbench.app.staging import Staging
from workbench.core.errors import WorkbenchError
from workbench.dsp.filters import bandpass
from workbench.engine.jobs import Job
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Filtered, Signal, Windowed
from workbench.engine.threads import Priority
from workbench.playback.player import Player
from workbench.project.model import Project
from workbench.project.steps import MIXTURE
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.scene import SoundScene
from workbench.spatial.signals import stage_mix

_PATCH = "selection/patch"


@dataclass(frozen=True)
class Selection:
    start: int
    stop: int
    band: tuple[float, float] | None = None
    """In hertz; None is all frequencies."""
    address: str = MIXTURE
    """The lane in which it was drawn."""


@dataclass(frozen=True, eq=False)
class Audition:
    """Signals that take the place of the lanes. All are kept ready, so that switching among them is instant."""

    ready: Sequence[Signal]
    heard: Signal
    gain: float = 1.0
    blind_loop: tuple[int, int] | None = None
    """The item of a listening test, which plays whatever is selected or chosen elsewhere."""


def _patch(signal: Signal, selection: Selection) -> Signal:
    banded = Filtered(signal, bandpass(signal.rate, *selection.band)) if selection.band else signal
    return Windowed(banded, selection.start, selection.stop)


class Monitor:
    def __init__(self, session: Session) -> None:
        self.player = Player()
        self.selection: Selection | None = None
        self.previous_selection: Selection | None = None
        """The one that the user last cleared or replaced."""
        self._cleared_in: Project | None = None
        self.looping = False
        self.alone: str | None = None
        """An address that is heard instead of the lanes' mix."""
        self.computed: Mapping[str, Signal] = {}
        """Signals that are no part of the project, but can be heard alone."""
        self.selection_alone = False
        self.binaural = False
        """The lanes' mix is heard from the stage. What is heard alone is not."""
        self.staging = Staging(session)
        self.audition: Audition | None = None
        self.redirected: Event[[]] = Event()
        """The user has asked for the lanes, a signal or the selection."""
        self.selected: Event[[]] = Event()
        """The user is about to change or clear the selection."""
        self.changed: Event[[]] = Event()
        self._session = session
        self._patch: Signal | None = None
        self._designing = session.jobs.queue(Priority.INTERACTIVE)
        session.opened.connect(lambda _: self._reset())
        session.edited.connect(self._apply)
        self.staging.prepared.connect(self._apply)
        session.rendered.connect(self._follow_rendition)

    @property
    def playing(self) -> bool:
        return self.player.controls.playing

    @property
    def hears_stage(self) -> bool:
        return self.binaural and not (self.alone or self.selection_alone or self.audition)

    @property
    def blind(self) -> bool:
        return bool(self.audition and self.audition.blind_loop)

    @property
    def gains(self) -> dict[str, float]:
        """What is audible, by address. Without stems that is the mixture."""
        rendition = self._session.rendition
        if rendition is None:
            return {}
        if self.alone and (self.alone in rendition.signals or self.alone in self.computed):
            return {self.alone: 1.0}
        if self.binaural:
            return self.staging.gains
        return self._session.project.gains(rendition.lanes) or {MIXTURE: 1.0}

    def heard(self) -> Callable[[Rendition], Signal]:
        """A function for a worker: the present work's audible mix. A snapshot that is being heard plays no part."""
        alone, computed, binaural = self.alone, self.computed, self.binaural
        selection = self.selection if self.selection_alone else None

        def signal(rendition: Rendition) -> Signal:
            signals = {**rendition.signals, **computed}
            if selection:
                return _patch(signals.get(selection.address, rendition.mixture), selection)
            if alone and alone in signals:
                return signals[alone]
            if binaural:
                return stage_mix(rendition)
            gains = rendition.project.gains(rendition.lanes) or {MIXTURE: 1.0}
            if not any(gains.values()):
                raise WorkbenchError("Every stem is muted, so the mix would be silent.")
            return rendition.mix({address: gain for address, gain in gains.items() if gain})

        return signal

    def toggle_play(self) -> None:
        if self.playing:
            self.player.pause()
        else:
            if self.selection_alone and self.selection and not self._inside(self.selection):
                self.player.seek(self.selection.start)
            self.player.play()
        self.changed.emit()

    def hear(self, address: str | None) -> None:
        """One signal alone, such as the mixture or an intermediate stem; None returns to the lanes."""
        self.alone, self.selection_alone = address, False
        self.redirected.emit()
        self._apply()

    def hold_audition(self, audition: Audition | None) -> None:
        self.audition = audition
        self._apply()

    def offer(self, computed: Mapping[str, Signal]) -> None:
        """Replace the computed signals. One that is being heard goes on as its successor, if it has one."""
        was_heard, self.computed = self.alone in self.computed, computed
        if was_heard:
            self.alone = self.alone if self.alone in computed else None
            self._apply()

    def hear_binaural(self, wanted: bool) -> None:
        """Return to the lanes, on the stage or off it."""
        self.binaural = wanted
        self.hear(None)

    def hear_selection(self, wanted: bool) -> None:
        self.selection_alone = wanted and self.selection is not None
        self.redirected.emit()
        self._design_patch()
        if self.selection_alone and self.selection:
            self.player.seek(self.selection.start)
            self.player.play()
        self._apply()

    def select(self, selection: Selection | None, by_user: bool = True) -> None:
        """It is cut to the audio, and moves to the mixture if its lane is gone."""
        if by_user:
            self.selected.emit()
            if self.selection not in (None, selection):
                self.previous_selection = self.selection
                self._cleared_in = None if selection else self._session.project
        if selection and (rendition := self._session.rendition):
            stop = min(selection.stop, rendition.mixture.length)
            address = selection.address if selection.address in rendition.signals else MIXTURE
            selection = replace(selection, stop=stop, address=address) if selection.start < stop else None
        self.selection = selection
        self.selection_alone &= selection is not None
        self._design_patch()
        self._apply()

    def restore_selection(self) -> None:
        """Bring back the previous selection. The present one becomes the previous."""
        self.select(self.previous_selection)

    @property
    def has_just_cleared(self) -> bool:
        """Whether the selection was cleared after the last edit, so that this is what the user would undo."""
        return self.selection is None and self._cleared_in == self._session.project

    def set_looping(self, looping: bool) -> None:
        self.looping = looping
        self._apply()

    def _inside(self, selection: Selection) -> bool:
        return selection.start <= self.player.position < selection.stop

    def _reset(self) -> None:
        self.player.unload()
        self.computed, self.audition = {}, None
        self.previous_selection, self._cleared_in = None, None
        self.selection, self.alone, self.selection_alone, self._patch = None, None, False, None
        self.changed.emit()

    def _follow_rendition(self) -> None:
        rendition = self._session.rendition
        assert rendition
        selection, old_rate, rate = self.selection, self.player.rate, rendition.mixture.rate
        # Reloaded audio may have another rate. So may stems that are opened alone, when one more joins them.
        if old_rate and old_rate != rate:
            self._reset()
            if selection:
                start, stop = (round(sample * rate / old_rate) for sample in (selection.start, selection.stop))
                selection = replace(selection, start=start, stop=stop)
        if self.alone not in rendition.signals and self.alone not in self.computed:
            self.alone = None
        self.select(selection, by_user=False)

    def _design_patch(self) -> None:
        rendition, selection = self._session.rendition, self.selection
        if not (self.selection_alone and rendition and selection):
            self._patch = None
            return
        signal = rendition.signals[selection.address]
        self._designing.replace([Job(lambda _: _patch(signal, selection), self._hear_patch, grace_s=0)])

    def _hear_patch(self, patch: Signal) -> None:
        self._patch = patch
        self._apply()

    def _stage(self) -> tuple[SoundScene, BinauralFilters] | None:
        """Until the ears are ready, the lanes are heard as they are."""
        if not self.hears_stage:
            return None
        self.staging.prepare()
        return (self.staging.scene, self.staging.ears) if self.staging.ears else None

    def _apply(self) -> None:
        rendition = self._session.rendition
        if rendition:
            gains = self.gains
            signals = {**rendition.signals, **self.computed}
            lanes = {address: signals[address] for address in (MIXTURE, *rendition.lanes, *gains)}
            if self.selection_alone:
                lanes |= {_PATCH: self._patch} if self._patch else {}
                gains = {_PATCH: 1.0}
            if audition := self.audition:
                lanes, gains = {signal.key: signal for signal in audition.ready}, {audition.heard.key: audition.gain}
            self.player.load(lanes, gains, self._stage())
            span = (self.selection.start, self.selection.stop) if self.selection else (0, rendition.mixture.length)
            loop = span if self.looping or self.selection_alone else None
            self.player.set_loop(audition.blind_loop if audition and audition.blind_loop else loop)
        self.changed.emit()

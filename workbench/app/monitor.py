"""The monitor decides what is heard and hands it to the player. It also holds the selection and the loop."""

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
from workbench.methods.failures import MethodError
from workbench.playback.player import Player
from workbench.project.graph import Graph
from workbench.project.model import Project
from workbench.project.practice import Practice
from workbench.project.steps import MIXTURE
from workbench.tasks.mixes import mix_gains, mix_signal

_PATCH = "selection/patch"


@dataclass(frozen=True)
class Selection:
    start: int
    stop: int
    band: tuple[float, float] | None = None
    """In hertz; None is all frequencies."""
    address: str = MIXTURE
    """The lane in which it was drawn."""


@dataclass(frozen=True)
class Lanes:
    """The lanes, mixed through their faders."""


@dataclass(frozen=True)
class Binaural:
    """The lanes, heard from the stage."""


@dataclass(frozen=True)
class Alone:
    """One signal at its own level, such as the mixture or an intermediate stem."""

    address: str


@dataclass(frozen=True)
class Patch:
    """The selected time and frequencies, in a loop."""

    before: Alone | None = None
    """The signal that is heard again afterwards, in place of the mix."""
    signal: Signal | None = None
    """None until a worker has designed its filter."""


@dataclass(frozen=True, eq=False)
class Audition:
    """A snapshot, or a stimulus of a listening test, which takes the place of the project's sound."""

    ready: Sequence[Signal]
    """These are all rendered ahead, so that switching among them is instant."""
    signal: Signal
    gain: float = 1.0
    blind_loop: tuple[int, int] | None = None
    """The item of a listening test, which plays whatever is selected or chosen elsewhere."""


Heard = Lanes | Binaural | Alone | Patch | Audition


def _cut_out(signal: Signal, selection: Selection) -> Signal:
    banded = Filtered(signal, bandpass(signal.rate, *selection.band)) if selection.band else signal
    return Windowed(banded, selection.start, selection.stop)


class Monitor:
    def __init__(self, session: Session) -> None:
        self.player = Player()
        self.staging = Staging(session)
        self.heard: Heard = Lanes()
        self.mix: Lanes | Binaural = Lanes()
        """What is heard whenever nothing else is asked for."""
        self.computed: Mapping[str, Signal] = {}
        """Signals that are no part of the project, but can be heard alone."""
        self.looping = False
        self.selection: Selection | None = None
        self.previous_selection: Selection | None = None
        """The one that the user last cleared or replaced."""
        self._cleared_in: Project | None = None
        self._graph: Graph | None = None

        self.redirected: Event[[]] = Event()
        """The user is about to hear the mix, a signal or the patch."""
        self.selected: Event[[]] = Event()
        """The user is about to change or clear the selection."""
        self.changed: Event[[]] = Event()
        self.ticked: Event[[]] = Event()
        """The player has been polled. Playheads, meters and progress bars follow this."""

        self._session = session
        self._designing = session.jobs.queue(Priority.INTERACTIVE)
        session.opened.connect(lambda _: self._reset())
        session.edited.connect(self._apply)
        session.rendered.connect(self._follow_rendition)
        self.staging.prepared.connect(self._apply)

    @property
    def playing(self) -> bool:
        return self.player.controls.playing

    @property
    def binaural(self) -> bool:
        """Whether the mix comes from the stage, even while something else is heard."""
        return self.mix == Binaural()

    @property
    def blind(self) -> bool:
        return isinstance(self.heard, Audition) and self.heard.blind_loop is not None

    @property
    def hears_computed(self) -> bool:
        return isinstance(self.heard, Alone) and self.heard.address in self.computed

    @property
    def gains(self) -> dict[str, float]:
        """The gain of each address in the signal that is heard alone, or else in the mix."""
        rendition = self._session.rendition
        if not rendition:
            return {}
        if isinstance(self.heard, Alone):
            return {self.heard.address: 1.0}
        return mix_gains(rendition, self.binaural, self._session.project)

    def is_silenced(self, address: str) -> bool:
        """Whether a mute, or another stem's solo, keeps this lane out of the mix."""
        rendition = self._session.rendition
        return bool(rendition and mix_gains(rendition, self.binaural, self._session.project).get(address) == 0)

    def audible_mix(self) -> Callable[[Rendition], Signal]:
        """Return a function for a worker that gives what is heard now. For an audition, it gives the present work."""
        heard, selection, computed, binaural = self.heard, self.selection, self.computed, self.binaural

        def signal(rendition: Rendition) -> Signal:
            signals = {**rendition.signals, **computed}
            if isinstance(heard, Patch) and selection:
                return _cut_out(signals.get(selection.address, rendition.mixture), selection)
            if isinstance(heard, Alone) and heard.address in signals:
                return signals[heard.address]
            return mix_signal(rendition, binaural)

        return signal

    def tick(self) -> None:
        try:
            self.player.poll()
        except WorkbenchError as problem:
            if isinstance(problem, MethodError) and isinstance(self.heard, Audition):
                # A snapshot has no card to show this on, and cannot play on without the step.
                self.player.pause()
                problem = WorkbenchError(f"The comparison cannot be played: {problem}")
            self._session.fail(problem)
        self.ticked.emit()

    def toggle_play(self) -> None:
        if self.playing:
            self.player.pause()
        else:
            patch = self.selection if isinstance(self.heard, Patch) else None
            if patch and not patch.start <= self.player.position < patch.stop:
                self.player.seek(patch.start)
            self.player.play()
        self.changed.emit()

    def set_looping(self, looping: bool) -> None:
        self.looping = looping
        self._apply()

    def hear(self, address: str | None) -> None:
        """Hear one signal alone, or with None the mix."""
        self._redirect(Alone(address) if address else self.mix)

    def hear_binaural(self, wanted: bool) -> None:
        """Hear the mix, from the stage or not."""
        self.mix = Binaural() if wanted else Lanes()
        self._redirect(self.mix)

    def hear_selection(self, wanted: bool) -> None:
        if wanted and self.selection and not self.blind:
            self._redirect(Patch(self.heard if isinstance(self.heard, Alone) else None))
            self._design_patch()
            self.player.seek(self.selection.start)
            self.player.play()
        else:
            self._end_patch()
        self._apply()

    def hear_lanes(self) -> None:
        """Stop hearing a signal alone, so that a change to a fader or a step can be heard."""
        if isinstance(self.heard, Alone):
            self.hear(None)

    def solo(self, lane_index: int) -> None:
        """Solo this lane and no other. If that is what is heard already, end the solo."""
        project, lanes = self._session.project, self._session.rendition.lanes if self._session.rendition else ()
        soloed = [lane for lane in lanes if project.fader(lane).solo]
        is_heard = soloed == [lanes[lane_index]] and not isinstance(self.heard, Alone)
        self._session.edit(project.soloing(None if is_heard else lanes[lane_index]))
        self.hear(None)

    def hold_audition(self, audition: Audition | None) -> None:
        """With None, an audition ends and the mix is heard again."""
        if audition or isinstance(self.heard, Audition):
            self.heard = audition or self.mix
        self._apply()

    def offer(self, computed: Mapping[str, Signal]) -> None:
        """Replace the computed signals. One that is being heard goes on as its successor, if it has one."""
        was_heard = self.hears_computed
        self.computed = computed
        if was_heard:
            self._apply()

    def select(self, selection: Selection | None, by_user: bool = True) -> None:
        """The selection is cut to the audio's length, and moves to the mixture if its lane is gone."""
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
        if selection:
            self._design_patch()
        else:
            self._end_patch()
        self._apply()

    def restore_selection(self) -> None:
        """Bring back the previous selection. The present one becomes the previous."""
        self.select(self.previous_selection)

    @property
    def has_just_cleared(self) -> bool:
        """Whether the selection was cleared after the last edit, so that this is what the user would undo."""
        return self.selection is None and self._cleared_in == self._session.project

    def _redirect(self, heard: Heard) -> None:
        self.redirected.emit()
        if not self.blind:
            self.heard = heard
        self._apply()

    def _reset(self) -> None:
        self.player.unload()
        self.heard = self.mix
        self.computed = {}
        self.selection = self.previous_selection = self._cleared_in = None
        self.changed.emit()

    def _follow_rendition(self) -> None:
        if not (rendition := self._session.rendition):
            return
        selection, old_rate, rate = self.selection, self.player.rate, rendition.mixture.rate
        # Reloaded audio may have another rate. So may stems that are opened alone, when one more joins them.
        if old_rate and old_rate != rate:
            self._reset()
            if selection:
                start, stop = (round(sample * rate / old_rate) for sample in (selection.start, selection.stop))
                selection = replace(selection, start=start, stop=stop)
        if selection:
            selection = replace(selection, address=rendition.successor(selection.address, self._graph))
        self._graph = rendition.graph
        self.select(selection, by_user=False)

    def _design_patch(self) -> None:
        rendition, selection = self._session.rendition, self.selection
        if isinstance(self.heard, Patch) and rendition and selection:
            signal = rendition.signals[selection.address]
            self._designing.replace([Job(lambda _: _cut_out(signal, selection), self._hear_patch, grace_s=0)])

    def _hear_patch(self, signal: Signal) -> None:
        if isinstance(self.heard, Patch):
            self.heard = replace(self.heard, signal=signal)
            self._apply()

    def _end_patch(self) -> None:
        if isinstance(self.heard, Patch):
            self.heard = self.heard.before or self.mix

    def _apply(self) -> None:
        if rendition := self._session.rendition:
            signals = {**rendition.signals, **self.computed}
            if isinstance(self.heard, Alone) and self.heard.address not in signals:
                self.heard = self.mix
            self._load_player(rendition, signals)
        self.changed.emit()

    def _load_player(self, rendition: Rendition, signals: Mapping[str, Signal]) -> None:
        """The mixture and the lanes stay loaded while something else is heard, so that returning is instant."""
        gains, stage = self.gains, None
        loaded = {address: signals[address] for address in (MIXTURE, *rendition.lanes, *gains)}
        span = (self.selection.start, self.selection.stop) if self.selection else (0, rendition.mixture.length)
        loop = span if self.looping else None
        match self.heard:
            case Binaural():
                self.staging.prepare()
                if self.staging.filters:  # Until then, the lanes are heard as they are.
                    stage = (self.staging.scene, self.staging.filters)
            case Patch(signal=patch):
                gains, loop = {_PATCH: 1.0}, span
                if patch:
                    loaded[_PATCH] = patch
            case Audition(ready, signal, gain, blind_loop):
                loaded = {other.key: other for other in ready}
                gains, loop = {signal.key: gain}, blind_loop or loop
        project = self._session.project
        pans = {lane: project.fader(lane).pan for lane in rendition.lanes} if self.heard == Lanes() else {}
        self.player.load(loaded, gains, stage, pans)
        # A listening test is about the sound as it is.
        self.player.set_practice(Practice() if self.blind else project.practice)
        self.player.set_loop(loop)

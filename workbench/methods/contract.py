"""What a separation method must provide. It knows nothing of threads, caches or Qt."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

from workbench.core.arrays import Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Parameters
from workbench.core.plots import Plot, Trace
from workbench.dsp.offsets import steady_offsets


class Refusal(WorkbenchError):
    """A method cannot work on this input, and the named recipe might."""

    def __init__(self, message: str, recipe: str) -> None:
        super().__init__(message)
        self.recipe = recipe


@dataclass(frozen=True)
class Layout:
    """What is known of a step's inputs without reading them. All of them have this rate, length and channel count."""

    rate: int
    channels: int
    length: int
    inputs: int = 1
    guides: int = 0


class Reader(Protocol):
    def __call__(self, start: int, stop: int) -> "Block":
        """The inputs, origin and guides over any span, without context. They are zero outside the signal."""


@dataclass(frozen=True, eq=False)
class Block:
    """The material for samples `start` to `stop`. The arrays are shared: never write to them."""

    layout: Layout
    start: int
    stop: int
    context: int
    inputs: tuple[Audio, ...]
    """Each covers `start - context` to `stop + context`. Outside the signal it is zero, except that for a method
    without segments any DC offset goes on."""
    origin: Audio | None = None
    """Over the same span, the nearest signal from which all inputs descend. See `Separator.uses_origin`."""
    fitted: Any = None
    analysis: Any = None
    guides: tuple[Audio, ...] = ()
    """Audio that is only read, over the same span and at the same rate. Each guide keeps its own channel count."""

    def core(self, audio: Audio) -> Audio:
        """An input without its context."""
        return audio[:, self.context : self.context + self.stop - self.start]

    def offsets(self) -> Audio:
        """The first input's DC offsets (channels, 1). They vary a little with the span, so take them from a segment."""
        return steady_offsets(self.inputs[0][:, self._inside], self.layout.rate)

    def less(self, offsets: Audio) -> "Block":
        """With these taken from the first input. Beyond the signal it stays zero, so its ends are no steps."""
        if not offsets.any():
            return self
        audio = self.inputs[0].copy()
        audio[:, self._inside] -= offsets
        return replace(self, inputs=(audio, *self.inputs[1:]))

    def centred(self) -> "Block":
        return self.less(self.offsets())

    def continued(self) -> "Block":
        """With the first input's DC offset going on beyond the signal, so that its ends are no steps.

        This suits any cut: every block that reaches past an end also holds the `context` samples next to it.
        """
        inside = self._inside
        if inside.start == 0 and inside.stop >= self.inputs[0].shape[1]:
            return self
        audio = self.inputs[0].copy()
        audio[:, : inside.start] = steady_offsets(audio[:, inside][:, : self.context], self.layout.rate)
        audio[:, inside.stop :] = steady_offsets(audio[:, inside][:, -self.context :], self.layout.rate)
        return replace(self, inputs=(audio, *self.inputs[1:]))

    @property
    def _inside(self) -> slice:
        first = self.start - self.context
        return slice(max(0, -first), max(0, self.layout.length - first))


@dataclass(frozen=True)
class Report:
    """What a method has to show and say."""

    plots: tuple[Plot, ...] = ()
    remarks: tuple[str, ...] = ()
    offers: tuple[tuple[str, "Separator"], ...] = ()
    """Button labels, each with the step that it adds on the same inputs."""


@dataclass(frozen=True)
class Separator(Parameters, ABC):
    """One method with its settings. Its functions are pure, and are called from any thread.

    The contract: however the signal is cut into blocks, `render` gives the same samples (within 1e-5), and the stems
    add up to the sum of the inputs, or to the origin where one is used.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it whenever the same settings give other results, so that nothing cached by the old code is used."""
    input_counts: ClassVar[range] = range(1, 2)
    guide_counts: ClassVar[range] = range(0, 1)
    """How many guides it takes. A guide, such as a reference, is only read: the stems do not add up to it."""
    combines: ClassVar[bool] = False
    """Its purpose is to take several inputs, so a new step starts with all the lanes."""
    adds_up: ClassVar[bool] = True
    uses_origin: ClassVar[bool] = False
    """Given several inputs, the stems add up to their nearest common upstream signal, not to their sum."""
    idle_stem: ClassVar[int] = -1
    """The index of the stem that gets all of the input wherever a region switches the step off."""
    repairs: ClassVar[bool] = False
    """Given several inputs, its n-th stem is its n-th input, mended. It keeps that stem's name, fader and place."""

    @abstractmethod
    def stems(self, layout: Layout) -> tuple[str, ...]: ...

    def extras(self) -> tuple[str, ...]:
        """Outputs that can be heard and exported but are no stems. `render` returns them after the stems."""
        return ()

    def adapted(self, layout: Layout) -> Self:
        """These settings, resized where their shape depends on the inputs. The window applies it after rewiring."""
        return self

    def keeping_inputs(self, kept: Sequence[int]) -> Self:
        """These settings for a step that is left with only the inputs at these positions."""
        return self

    def check(self, layout: Layout) -> None:
        """Raise WorkbenchError if the settings cannot work on such an input."""

    def context(self, layout: Layout) -> int:
        """How many samples `render` needs on each side of a block."""
        return 0

    def segment(self, layout: Layout) -> int:
        """For methods that `analyse`: every block is then exactly one segment of this length, counted from zero."""
        return 0

    def part(self, layout: Layout) -> int:
        """A divisor of `segment`, if `render` can also take a run of such parts with their segment's analysis."""
        return self.segment(layout)

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> Any:
        """Global statistics, from a bounded amount of the signal. It may depend only on the "fit" fields."""
        return None

    def analyse(self, block: Block) -> Any:
        """Costly work on one segment, cached by the engine: arrays, or tuples and dataclasses of them.

        It may depend only on the "fit" and "analyse" fields.
        """
        return None

    @abstractmethod
    def render(self, block: Block) -> Sequence[Audio]:
        """Each stem, then each extra, shaped (channels, stop - start)."""

    def report(self, layout: Layout, fitted: Any) -> Report:
        """Shown in the step's form after every change, so it must be quick."""
        return Report()

    def inspect(self, blocks: Sequence[Block]) -> Report:
        """Pictures and figures of an excerpt of some seconds, given as consecutive blocks."""
        return Report()

    def trace(self, block: Block) -> Trace | None:
        """A curve for the time from `block.start` to `block.stop`, which may be any span. It gets no analysis."""
        return None

    @classmethod
    def sums_inputs(cls) -> bool:
        """Whether its stems add up to the sum of its inputs, so that inputs which overlap would count twice."""
        return cls.adds_up and not cls.uses_origin

    @classmethod
    def provides(cls, function: str) -> bool:
        """Whether the method has its own version of an optional function."""
        return getattr(cls, function) is not getattr(Separator, function)

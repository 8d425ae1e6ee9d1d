"""The contract between a separation method and the engine. Read this first if you are writing a method.

A method is a frozen dataclass that derives from `Separator`. Its fields are its parameters (see `core.parameters`).
It needs a name, a title, a summary and two functions: `stems` names its outputs, and `render` computes them for one
`Block` of audio. Everything else is optional. The method knows nothing of threads, caches, files or Qt.

The work has up to three stages, and the engine caches the result of each:

    fit       once for the signal      learns from the whole input, as ICA learns its unmixing matrix
    analyse   once for each segment    does the costly work that sliders should not have to repeat
    render    for any block            makes the stems

A change of a parameter repeats all three. A parameter that declares `stage="analyse"` keeps the fit, and one that
declares `stage="render"` also keeps the analysis.

A method makes three promises, which `workbench.plugin.check_separator` tests:

1. Its functions are pure. They may be called from any thread, and they never write to the arrays that they are given.
2. However the signal is cut into blocks, `render` gives the same samples, to within 1e-5.
3. Its stems add up to the sum of its inputs. The easy way is to make the last stem the input less all the others.

To refuse an input, raise `WorkbenchError` with a message for the user. Any other exception becomes a `MethodError`.
If the method cannot work block by block, derive it from `methods.whole_signal.WholeSignal` instead.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from workbench.core.arrays import Array, Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Parameters
from workbench.core.plots import Plot, Trace
from workbench.dsp.offsets import steady_offsets
from workbench.dsp.stft import Stft
from workbench.methods.failures import guard_functions


@dataclass(frozen=True)
class Layout:
    """What a method knows of its inputs before it reads them. They all have this rate, channel count and length."""

    rate: int
    channels: int
    length: int
    """In samples."""
    inputs: int = 1
    guides: int = 0


@dataclass(frozen=True, eq=False)
class Block:
    """The audio from which a method renders samples `start` to `stop`.

    Every array is float32 (channels, samples), and runs from `start - context` to `stop + context`. Beyond the ends of
    the signal it is zero. For a method without segments, the inputs hold their DC offset there, to avoid a click.
    """

    layout: Layout
    start: int
    stop: int
    context: int
    inputs: tuple[Audio, ...]
    origin: Audio | None = None
    """The nearest signal from which all the inputs descend, if the method `uses_origin` and has several inputs."""
    fitted: Any = None
    """What `fit` returned."""
    analysis: Any = None
    """What `analyse` returned for the segment around this block, or what `estimate` gave for it and its margins."""
    guides: tuple[Audio, ...] = ()
    """Audio that is only read, such as a reference. Each guide keeps its own channel count."""
    model: Any = None
    """What `load` returned, if the method has weights."""

    def core(self, audio: Audio) -> Audio:
        """Cut the context off one of the block's arrays."""
        return audio[:, self.context : self.context + self.stop - self.start]

    def dc_offsets(self) -> Audio:
        """Measure the first input's DC offsets (channels, 1). They vary with the span, so do this in `analyse`."""
        return steady_offsets(self.inputs[0][:, self._within_signal], self.layout.rate)

    def without_dc(self, offsets: Audio | None = None) -> "Block":
        """Subtract each channel's DC offset from the first input. They are measured here unless they are given."""
        if offsets is None:
            offsets = self.dc_offsets()
        if not offsets.any():
            return self
        audio = self.inputs[0].copy()
        audio[:, self._within_signal] -= offsets
        return replace(self, inputs=(audio, *self.inputs[1:]))

    def with_dc_continued(self, audio: Audio) -> Audio:
        """Continue the DC offset of one of the block's arrays beyond the ends of the signal, in place of zeros.

        It is measured in the `context` samples next to the end. Every block that reaches past that end holds these.
        """
        within = self._within_signal
        if within.start == 0 and within.stop >= audio.shape[1]:
            return audio
        continued = audio.copy()
        continued[:, : within.start] = steady_offsets(audio[:, within][:, : self.context], self.layout.rate)
        continued[:, within.stop :] = steady_offsets(audio[:, within][:, -self.context :], self.layout.rate)
        return continued

    @property
    def _within_signal(self) -> slice:
        first = self.start - self.context
        return slice(max(0, -first), max(0, self.layout.length - first))


class Reader(Protocol):
    """How `fit` gets at the audio."""

    def __call__(self, start: int, stop: int) -> Block:
        """Read any span, as a block without context."""


MID_AND_SIDE = "mid and side"


@dataclass(frozen=True, eq=False)
class Mask:
    """A stem's share of each bin. Apart from any DC offset, the stem is `stft.inverse(stft.forward(input) × gains)`."""

    gains: Array
    """Float32 (channels, frames, bins). The first axis has length one if all channels share the mask.

    A mask that `applies_to` MID_AND_SIDE has two rows instead: one for the mean of the channels, and one for each
    channel's difference from that mean.
    """
    stft: Stft
    frames: range
    """Frame t is centred on sample t × hop of the whole signal."""
    rate: int
    applies_to: str = "input"
    """What was masked, in words. A second pass may mask "input less harmonic"."""

    @property
    def seconds(self) -> Array:
        return np.array(self.frames) * self.stft.hop / self.rate

    @property
    def hertz(self) -> Array:
        return self.stft.frequencies(self.rate)


class Offer(NamedTuple):
    """A button on the step's card, which adds another step on the same inputs."""

    label: str
    method: str
    settings: Mapping[str, Any]
    replaces: bool = False
    """Whether the method takes this step's place instead, once its weights are downloaded."""


@dataclass(frozen=True)
class Report:
    """What a method has to show and to say."""

    plots: tuple[Plot, ...] = ()
    remarks: tuple[str, ...] = ()
    offers: tuple[Offer, ...] = ()


@dataclass(frozen=True)
class Weights:
    """A model's file on Hugging Face. It is downloaded only when the user asks, and only if it has this digest."""

    repository: str
    revision: str
    """A commit, and not a branch, so that the file cannot change."""
    file: str
    sha256: str
    megabytes: int
    extra: str = ""
    """The optional part of the app that the model needs, if it needs one."""
    modules: tuple[str, ...] = ()
    """The modules that this extra installs."""
    terms: str = ""
    """A sentence on how the weights may be used, which is shown before they are downloaded."""


class Refusal(WorkbenchError):
    """The method cannot work on this input, but the named recipe might. The window offers that recipe."""

    def __init__(self, message: str, recipe: str) -> None:
        super().__init__(message)
        self.recipe = recipe


@dataclass(frozen=True)
class Separator(Parameters, ABC):
    """One method, with its settings."""

    name: ClassVar[str]
    """Identifies the method in projects, on the command line and in Python, such as "filter-split"."""
    title: ClassVar[str]
    summary: ClassVar[str]
    """One sentence that tells users what the method does."""
    version: ClassVar[int] = 1
    """Raise it whenever the same settings start to give other results, so that no cached result is used again."""
    revision: ClassVar[str] = ""
    """Has the same effect. The loader of plug-ins sets it anew whenever their file is saved."""

    input_counts: ClassVar[range] = range(1, 2)
    """How many inputs it takes. Inputs are consumed: the stems replace them."""
    guide_counts: ClassVar[range] = range(0, 1)
    """How many guides it takes. Guides are only read: the stems do not add up to them."""
    combines: ClassVar[bool] = False
    """Whether its purpose is to take several inputs. A new step then starts with all the lanes as its inputs."""
    adds_up: ClassVar[bool] = True
    """Whether it keeps the third promise. Only a method that mixes on purpose may say no."""
    uses_origin: ClassVar[bool] = False
    """Whether, given several inputs, its stems add up to `Block.origin` and not to the sum of the inputs."""
    idle_stem: ClassVar[int] = -1
    """The index of the stem that gets all of the input wherever a region switches the step off."""
    repairs: ClassVar[bool] = False
    """Whether, given several inputs, it hands each on as the same stem, with its name, fader and place."""
    by_hand: ClassVar[bool] = False
    """Whether it only follows what was drawn on one song. The window leaves it out of the chain for other songs."""
    repairs_one_input: ClassVar[bool] = False
    """Whether a method that `repairs` does so with a single input too. Any further stems are new ones."""
    weights: ClassVar[Weights | None] = None
    """The file that `load` needs, for a model that does not come with the app."""
    uses_all_cores: ClassVar[bool] = False
    """Whether one call of `estimate` fills the processor or the GPU. The engine then runs one at a time."""

    # What every method provides.

    @abstractmethod
    def stems(self, layout: Layout) -> tuple[str, ...]:
        """Name the stems."""

    @abstractmethod
    def render(self, block: Block) -> Sequence[Audio]:
        """Compute each stem and then each extra, shaped (channels, block.stop - block.start)."""

    # What it asks of its input.

    def check(self, layout: Layout) -> None:
        """Raise WorkbenchError if these settings cannot work on such an input."""

    def context(self, layout: Layout) -> int:
        """How many samples `render` needs on each side of a block."""
        return 0

    def working_rate(self, layout: Layout) -> int:
        """The sample rate at which it works, given the input's layout. Its blocks and their layouts have this rate.

        The engine resamples the input and the stems. What is lost on the way goes to the last stem, so they add up.
        """
        return layout.rate

    def working_channels(self, layout: Layout) -> int:
        """How many channels it takes at once, given the input's layout.

        The engine runs it on each group of so many. It fills a short group with copies, and averages their stems.
        """
        return layout.channels

    # The stages before `render`.

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> Any:
        """Learn what all blocks need, from a bounded amount of the signal. The result becomes `Block.fitted`.

        Call `progress` with the fraction done several times a second. It raises `Cancelled` to stop the work.
        """
        return None

    def segment(self, layout: Layout) -> int:
        """The length of the segments for `analyse` or `estimate`. The first segment starts at sample zero."""
        return 0

    def analyse(self, block: Block) -> Any:
        """Do the costly work on one segment. The result becomes `Block.analysis`, and `render` gets whole segments."""
        return None

    def part(self, layout: Layout) -> int:
        """A divisor of `segment`, if `render` can also take any run of parts of this length. Sliders answer sooner."""
        return self.segment(layout)

    def estimate(self, block: Block, progress: Progress) -> Array:
        """Replaces `analyse` for work that takes seconds. Return float32 (..., samples), over segment and context.

        The engine computes estimates in the background and keeps them on disk. It crossfades between neighbours over
        a quarter of the context on each side, so `render` may get any span. Call `progress` as in `fit`.
        """
        raise NotImplementedError

    def estimate_margin(self, layout: Layout) -> int:
        """How many samples of the estimates `render` needs on each side of a block. It is at most the context."""
        return 0

    @classmethod
    def load(cls, path: Path) -> Any:
        """Read the `weights`, and raise if they are unusable. Run no code from the file. It becomes `Block.model`."""
        raise NotImplementedError

    # What it can show besides its stems.

    def extras(self) -> tuple[str, ...]:
        """Name the outputs that can be heard and exported, but that are no stems and do not add up."""
        return ()

    def masks(self, block: Block) -> dict[str, Mask]:
        """Give each stem's mask, over `stft.frames_touching(block.start, block.stop)`. The block is as for `render`."""
        return {}

    def report(self, layout: Layout, fitted: Any) -> Report:
        """Say what the step's card shows. It is called after every change, so it must be quick."""
        return Report()

    def inspect(self, blocks: Sequence[Block]) -> Report:
        """Say what the Inspector shows of an excerpt of some seconds, which comes as consecutive blocks."""
        return Report()

    def trace(self, block: Block) -> Trace | None:
        """Give a curve to draw over the mixture. The block may be any span, and has no analysis."""
        return None

    def directions(self, layout: Layout, fitted: Any) -> dict[str, float]:
        """Give the azimuth of each stem's source, for the stage: 0° is ahead, and positive angles are to the left."""
        return {}

    # How its settings are edited.

    def premises(self) -> tuple[str, ...]:
        """Name the parameters that state the task, such as the number of sources. Auto-tune leaves them alone."""
        return ()

    def adapted(self, layout: Layout) -> Self:
        """Resize the settings whose shape depends on the inputs, such as a matrix, after the step is rewired."""
        return self

    def keeping_inputs(self, kept: Sequence[int]) -> Self:
        """Adjust the settings for a step that is left with only the inputs at these positions."""
        return self

    # For the engine. Methods do not override these.

    def __init_subclass__(cls) -> None:
        guard_functions(cls, Separator)

    @classmethod
    def provides(cls, function: str) -> bool:
        """Whether the method has its own version of an optional function."""
        return getattr(cls, function) is not getattr(Separator, function)

    @classmethod
    def sums_inputs(cls) -> bool:
        """Whether its stems add up to the sum of its inputs, so that inputs which overlap would count twice."""
        return cls.adds_up and not cls.uses_origin

"""Separation of sources recorded in a room, with one unmixing matrix for each frequency. The package says how."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, MethodStage, Number, Switch
from workbench.dsp.excerpts import ExcerptPlan, spread_spans
from workbench.dsp.stft import Stft
from workbench.dsp.windows import LONGEST_WINDOW, SHORTEST_WINDOW
from workbench.methods.contract import Block, Layout, Reader, Report, Separator
from workbench.methods.fields import HOP_ENDS, octaves_up
from workbench.methods.fit_excerpts import Excerpts, choose_spans, gather
from workbench.methods.room.fitted import RoomFit, convergence_plot, direction_plot, remarks, unused_channels
from workbench.methods.room.microphones import Microphones

_MAX_MICROPHONES = 8
_FIT_SECONDS = 32
_MAX_FIT_SAMPLES = 3 * 2**19
# In the order in which further starts add them. Rooms ring for long, and the best window is longer still.
_WINDOWS_S = (0.256, 0.512, 0.128, 0.384, 0.192, 0.768)
_POST_FILTER_S = 0.128
_FEWEST_WINDOWS = 12
"""A window that the method chooses fits this many times into the signal, or there is too little to learn from."""
_AUTO = {"algorithm": ("auto",)}


@dataclass(frozen=True)
class Room(Separator):
    name = "room"
    title = "Room recording"
    summary = "Separates players recorded in a room, when each of a file's 2 to 8 channels is a microphone."

    algorithm: Annotated[
        str,
        Choice(
            "Algorithm",
            "Automatic blends several attempts and leaks least. The others are quicker, but erratic on music.",
            {"auto": "Automatic", "fd-ica": "Frequency-domain ICA", "auxiva": "AuxIVA", "ilrma": "ILRMA"},
        ),
    ] = "auto"
    sources: Annotated[
        int,
        Number(
            "Players",
            "How many players to find; 0 is one for each microphone. With fewer, a residual holds the rest.",
            0,
            _MAX_MICROPHONES,
            integer=True,
            zero="one per microphone",
            ends=("automatic", "many players"),
        ),
    ] = 0
    spacing_cm: Annotated[
        float,
        Number(
            "Microphone spacing",
            "From one microphone of the line to the next; 0 if unknown. It makes the directions true, "
            "and helps frequency-domain ICA to keep each player in one stem.",
            0,
            300,
            unit="cm",
            zero="unknown",
            ends=("unknown", "far apart"),
        ),
    ] = 0.0
    post_filter: Annotated[
        bool,
        Switch(
            "Turn down leaks",
            "A post-filter turns down what leaks between stems. Off, held notes may sound steadier.",
            stage="render",
            when=_AUTO,
        ),
    ] = True
    starts: Annotated[
        int,
        Number(
            "Attempts",
            "How many attempts are blended. More take longer, and put fewer notes in the wrong stem.",
            1,
            len(_WINDOWS_S),
            integer=True,
            more=True,
            when=_AUTO,
            ends=("quicker", "more reliable"),
        ),
    ] = 6
    ica_start: Annotated[
        bool,
        Switch(
            "Start from ICA",
            "Begin with a quick separation instead of the microphones, so that fewer bands end in the wrong stem.",
            more=True,
            when={"algorithm": ("ilrma",)},
        ),
    ] = True
    iterations: Annotated[
        int,
        Number(
            "Iterations",
            "Too few leave the players mixed. More help only while the convergence curve is still falling.",
            1,
            500,
            log=True,
            integer=True,
            more=True,
            ends=("quicker", "more thorough"),
        ),
    ] = 50
    window_length: Annotated[
        int,
        Number(
            "Window length",
            "Longer windows remove more of the others' reverberation, but need a longer recording. "
            "0 lets the method choose.",
            0,
            LONGEST_WINDOW,
            unit="samples",
            zero="automatic",
            integer=True,
            more=True,
            ends=("automatic", "echoing rooms"),
        ),
    ] = 0
    hop: Annotated[
        int,
        Number(
            "Hop",
            "The step between frames; shorter is smoother and slower, down to an eighth of the window. 0 is a quarter.",
            0,
            LONGEST_WINDOW,
            unit="samples",
            zero="automatic",
            integer=True,
            more=True,
            ends=HOP_ENDS,
        ),
    ] = 0

    def premises(self) -> tuple[str, ...]:
        return ("sources", "spacing_cm")

    def values_up_to(self, stage: MethodStage) -> tuple[Any, ...]:
        """Only frequency-domain ICA fits with the spacing. The others need it just to show directions."""
        is_unused = stage != "render" and self.algorithm != "fd-ica"
        return Separator.values_up_to(replace(self, spacing_cm=0) if is_unused else self, stage)

    def stems(self, layout: Layout) -> tuple[str, ...]:
        sources = self._source_names(layout)
        return (*sources, "residual") if len(sources) < layout.channels else sources

    def check(self, layout: Layout) -> None:
        if layout.channels < 2:
            raise WorkbenchError("the input is mono, and it takes two or more microphones to tell directions apart")
        if layout.channels > _MAX_MICROPHONES:
            raise WorkbenchError(f"it takes at most {_MAX_MICROPHONES} microphones, not {layout.channels}")
        if self.sources > layout.channels:
            raise WorkbenchError(f"{layout.channels} microphones cannot separate {self.sources} sources")
        if 0 < self.window_length < SHORTEST_WINDOW:
            raise WorkbenchError(f"window_length must be 0 or at least {SHORTEST_WINDOW}, not {self.window_length}")
        for stft in self._transforms(layout):
            stft.require_inverse()
            if layout.length < max(2 * stft.length, 2 * layout.channels * stft.hop):
                raise WorkbenchError(
                    f"{layout.length} samples are too few to learn from with a window of {stft.length}"
                )

    def working_rate(self, layout: Layout) -> int:
        """At a high rate the empty bins would outvote the music, and the fit would see too little of it."""
        if self.window_length or self.hop:
            return layout.rate  # Sizes that the user states count samples of the input.
        return layout.rate // 2 ** max(0, octaves_up(layout.rate))

    def context(self, layout: Layout) -> int:
        post_filter = _post_filter_stft(layout).length if self.algorithm == "auto" and self.post_filter else 0
        return max(stft.length for stft in self._transforms(layout)) + post_filter

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> RoomFit:
        from workbench.methods.room.fitting import fit_blend, fit_once

        transforms = self._transforms(layout)
        excerpts = self._excerpts(read, layout, part_of(progress, 0, 0.1))
        microphones = Microphones.of(excerpts.moments.covariance[0])
        sources = self.sources or len(microphones.used)
        if len(microphones.used) < max(2, sources):
            raise WorkbenchError(_too_few(microphones, sources))
        material = [piece[:, 0] for piece in excerpts.pieces], microphones, layout.rate, sources
        rest = part_of(progress, 0.1, 1)
        if self.algorithm == "auto":
            fitted = fit_blend(*material, transforms, _post_filter_stft(layout), self.iterations, rest)
        else:
            spacing_m = self.spacing_cm / 100
            ica_start = self.ica_start and self.algorithm == "ilrma"
            fitted = fit_once(*material, transforms[0], self.algorithm, self.iterations, spacing_m, ica_start, rest)
        return replace(fitted, offsets=excerpts.moments.mean[0][:, None].astype(np.float32))

    def render(self, block: Block) -> list[Audio]:
        fitted: RoomFit = block.fitted
        # The filters were fitted without any DC offset. The last stem carries it.
        audio = block.inputs[0] - fitted.offsets
        stems = fitted.stems(audio, block.start - block.context, block.start, block.stop, self.post_filter)
        remainder = block.core(block.inputs[0]) - sum(stems[1:], stems[0])
        # Channels that are dead or repeated leave the later sources empty.
        empty = [np.zeros_like(remainder) for _ in range(len(self.stems(block.layout)) - len(stems) - 1)]
        return [*stems, *empty, remainder]

    def directions(self, layout: Layout, fitted: RoomFit) -> dict[str, float]:
        """Ahead is broadside to the line of microphones, and the first microphone is on the left."""
        azimuths = fitted.directions.azimuths(self.spacing_cm / 100)[0]
        return dict(zip(self._source_names(layout), azimuths.tolist(), strict=False))

    def report(self, layout: Layout, fitted: RoomFit) -> Report:
        spacing_m, names = self.spacing_cm / 100, list(self.directions(layout, fitted))
        plots = direction_plot(fitted.directions, spacing_m, names), convergence_plot(fitted.runs)
        return Report(plots, tuple(remarks(fitted, layout.rate, spacing_m)))

    def _excerpts(self, read: Reader, layout: Layout, progress: Progress) -> Excerpts:
        """Choose and read what the fit learns from."""
        budget = min(max(_FIT_SECONDS * layout.rate, 16 * self._transforms(layout)[0].length), _MAX_FIT_SAMPLES)
        spans = choose_spans(read, layout, ExcerptPlan(spread_spans(layout.length, budget)), part_of(progress, 0, 0.7))

        def read_microphones(start: int, stop: int) -> Array:
            return read(start, stop).inputs[0][:, None]

        return gather(read_microphones, layout.length, spans, layout.channels, part_of(progress, 0.7, 1))

    def _source_names(self, layout: Layout) -> tuple[str, ...]:
        return tuple(f"source-{index + 1}" for index in range(self.sources or layout.channels))

    def _transforms(self, layout: Layout) -> list[Stft]:
        """Choose one STFT for each start."""
        seconds = _WINDOWS_S[: self.starts] if self.algorithm == "auto" else _WINDOWS_S[2:3]
        transforms = []
        for duration in seconds:
            length = self.window_length or _window_length(duration, layout)
            hop = self.hop or length // 4
            if self.algorithm == "auto" and not self.window_length:
                hop = min(hop, length // 2)  # One hop cannot suit windows of all sizes.
            # A hop under an eighth of the window would add memory and time, but no information.
            transforms.append(Stft("hann", length, max(hop, length // 8)))
        return transforms


def _post_filter_stft(layout: Layout) -> Stft:
    length = _window_length(_POST_FILTER_S, layout)
    return Stft("hann", length, length // 4)


def _window_length(seconds: float, layout: Layout) -> int:
    """Choose the nearest length that transforms quickly, as far as the signal is long enough for it."""
    wanted = min(seconds * layout.rate, min(layout.length, _MAX_FIT_SAMPLES) / _FEWEST_WINDOWS, 2 * LONGEST_WINDOW)
    unit = 2 ** (int(math.log2(max(wanted, SHORTEST_WINDOW))) - 2)
    return unit * max(4, round(wanted / unit))


def _too_few(microphones: Microphones, sources: int) -> str:
    count = len(microphones.used)
    if not count:
        return "there is nothing to separate: the recording is silent"
    if count == 1:
        return f"there is nothing to separate: {unused_channels(microphones)}, and it takes two different microphones"
    return (
        f"{unused_channels(microphones)}, which leaves too few for {sources} sources; set sources to {count} or fewer"
    )

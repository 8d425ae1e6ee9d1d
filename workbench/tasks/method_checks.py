"""Holds a method to the contract, by running it in the real engine, and tells its author what to change."""

import math
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Audio, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Matrix, Number, Parameter, Switch
from workbench.dsp.filters import complement, kaiser_lowpass
from workbench.engine.cache import Cache
from workbench.engine.node import Node
from workbench.engine.scan import read_whole
from workbench.engine.signals import Aligned, ArraySignal, Filtered, Scope, Signal, Sum, read_together
from workbench.io.decoding.decoded_file import read_audio
from workbench.methods.contract import Separator
from workbench.project.source_paths import demo_folder

TOLERANCE = 1e-5
_CACHE_BYTES = 2**30
_DEMO_S = (2, 5)
_DEMO_STEMS = ("drums", "piano", "bass", "flute", "glockenspiel")
_RANDOM_CUTS = 7
_SEAMS = 2
# A click is a step at a seam that is this large against the input's RMS, and this much larger than any other nearby.
_CLICK_DB = -40
_CLICK_OVER_NEIGHBOURS = 3
_NEIGHBOURHOOD_S = 0.25


def check_separator(
    separator: Separator | type[Separator],
    inputs: Sequence[Array] = (),
    rate: int = 44_100,
    guides: Sequence[Array] = (),
) -> None:
    """Raise WorkbenchError, saying what to change, if the method breaks the contract.

    A class is checked at its defaults and with each choice and switch changed; an instance is checked as it is.
    `inputs` and `guides` are arrays shaped (channels, samples) at `rate`. By default they come from the demo song.
    """
    for variant in variants(separator) if isinstance(separator, type) else [separator]:
        given = [
            [ArraySignal(np.array(audio, np.float32, ndmin=2), rate) for audio in group] for group in (inputs, guides)
        ]
        trial = _Trial(
            variant,
            given[0] or _demo(max(variant.input_counts[0], 2 if variant.combines else 1), rate),
            given[1] or _demo(variant.guide_counts[0], rate, stems_only=True),
        )
        try:
            _check(trial.renewed())
        except WorkbenchError as fault:
            raise WorkbenchError(f"{described(variant)}: {fault}") from fault


def variants(method: type[Separator]) -> Iterator[Separator]:
    """Yield the defaults, and then the defaults with one choice or switch changed."""
    default = method()
    yield default
    for name, parameter in method.declared().items():
        if isinstance(parameter, Choice | Switch):
            enabling = {other: allowed[0] for other, allowed in parameter.when.items()}
            for value in _other_values(parameter, getattr(default, name)):
                yield default.changed({**enabling, name: value})


@dataclass(frozen=True)
class _Trial:
    """A separator with its audio. Trials that share a cache see each other's results, as edits in the window do."""

    separator: Separator
    inputs: Sequence[Signal]
    guides: Sequence[Signal]

    def renewed(self) -> "_Trial":
        """Give the method a new revision, so that it finds none of its earlier estimates on disk."""
        method = type(self.separator)
        renewed = type(method.__name__, (method,), {"revision": uuid.uuid4().hex, "__module__": method.__module__})
        return replace(self, separator=renewed(**self.separator.values()))

    def node(self, cache: Cache | None = None) -> Node:
        origin = Sum(self.inputs) if self.separator.uses_origin and len(self.inputs) > 1 else None
        return Node(self.separator, self.inputs, origin, cache or Cache(_CACHE_BYTES), self.guides)

    def segment(self) -> int:
        """The length of the method's segments, at the input's rate."""
        node = self.node()
        return node.segment * node.input_layout.rate // node.layout.rate

    def names(self) -> tuple[str, ...]:
        return self.separator.stems(self.node().layout) + self.separator.extras()

    def outputs(self, fits: Cache | None = None, cache: Cache | None = None) -> list[Signal]:
        node = self.node(cache)
        node.fit(fits or Cache(_CACHE_BYTES), no_progress)
        return [node.output(index) for index in range(len(self.names()))]

    def run(self, fits: Cache | None = None, cache: Cache | None = None) -> Array:
        """Render all outputs in one read, shaped (outputs, channels, samples)."""
        return np.array(read_together(self.outputs(fits, cache), 0, self.inputs[0].length, Scope()))


def _check(trial: _Trial) -> None:
    fits, cache = Cache(_CACHE_BYTES), Cache(_CACHE_BYTES)
    mixture = read_whole([Sum(trial.inputs)])[0].copy()
    outputs = trial.run(fits, cache)
    # Blocks that reach beyond the signal are padded copies, so only one from its middle shows what happens to an input.
    middle = mixture.shape[1] // 2
    read_together(trial.outputs(fits), middle, middle + 100, Scope(keep=False))
    if not np.array_equal(mixture, read_whole([Sum(trial.inputs)])[0]):
        raise WorkbenchError("it writes to its input, which other steps share. Work on a copy.")
    if _differ(outputs, trial.renewed().run()):
        raise WorkbenchError("two runs give different samples. Seed any random generator, and keep no state.")
    _check_sum(trial, outputs, mixture)
    _check_cuts(trial, outputs, fits)
    _check_stages(trial, fits, cache)
    _check_seams(trial)


def _check_sum(trial: _Trial, outputs: Array, mixture: Audio) -> None:
    stems = outputs[: len(outputs) - len(trial.separator.extras())]
    if trial.separator.adds_up and _differ(stems.sum(axis=0), mixture):
        raise WorkbenchError(
            f"its stems miss their input by up to {np.abs(stems.sum(axis=0) - mixture).max():.2g}. "
            "Make the last stem the input minus the others."
        )


def _check_cuts(trial: _Trial, outputs: Array, fits: Cache) -> None:
    """Read random pieces in random order, first past the cache and then through it."""
    random, length = np.random.default_rng(0), outputs.shape[-1]
    for keep in (False, True):
        cuts = np.unique([0, 1, length - 1, length, *random.integers(0, length, _RANDOM_CUTS)])
        signals, pieced = trial.outputs(fits), np.empty_like(outputs)
        for start, stop in random.permutation(list(pairwise(cuts))).tolist():
            pieced[..., start:stop] = read_together(signals, start, stop, Scope(keep=keep))
        errors = np.abs(pieced - outputs).max(axis=(0, 1))
        wrong = np.flatnonzero(errors > TOLERANCE)
        if not len(wrong):
            continue
        fault = f"its samples change by up to {errors.max():.2g} with where the audio is cut into blocks"
        reach = math.ceil(np.abs(wrong[:, None] + 0.5 - cuts).min(axis=1).max())
        if reach < np.diff(cuts).max() / 4:
            raise WorkbenchError(
                f"{fault}, as far as {reach} samples from a cut. It lacks context: `context` returns "
                f"{trial.node().context}, and `render` needs about {reach} more."
            )
        raise WorkbenchError(
            f"{fault}, even far from a cut. Count frames from sample zero, not from the block's start; take statistics "
            "in `fit`, not from the block; and make `context` cover all that `render` looks at."
        )


def _check_stages(trial: _Trial, fits: Cache, cache: Cache) -> None:
    """After a change, the results that the engine keeps must be those that it would compute afresh."""
    separator = trial.separator
    kept_stages = {
        "analyse": separator.provides("fit"),
        "render": any(map(separator.provides, ("fit", "analyse", "estimate"))),
    }
    for name, parameter in separator.declared().items():
        if not kept_stages.get(parameter.stage) or not parameter.applies_to(separator):
            continue
        for value in _other_values(parameter, getattr(separator, name)):
            try:
                changed = replace(trial, separator=separator.changed({name: value}))
                changed.node()
            except WorkbenchError:  # The method refuses this setting, which is its right.
                continue
            fresh = changed.renewed().run()
            if _differ(fresh, changed.run(fits, cache)):
                is_fit_stale = separator.provides("fit") and _differ(fresh, changed.run(fits))
                stage = "fit" if is_fit_stale else "analyse"
                raise WorkbenchError(
                    f'{name} is declared with stage="{parameter.stage}", but `{stage}` depends on it, so a stale '
                    f'result is heard after it changes. Declare it with stage="{stage}".'
                )


def _check_seams(trial: _Trial) -> None:
    """Feed the method audio without the top of its spectrum. A step in a stem then stands out up there."""
    node = trial.node()
    rate, length = node.layout.rate, node.layout.length  # At any other rate, resampling would smooth the step.
    if not node.segment:
        return
    lowpass = kaiser_lowpass(rate, 0.25 * rate, 0.05 * rate, 100)
    highpass = complement(kaiser_lowpass(rate, 0.4 * rate, 0.1 * rate, 100))
    step_response = np.abs(np.cumsum(highpass.taps)).max()
    near = round(_NEIGHBOURHOOD_S * rate)

    def prepared(signals: Sequence[Signal]) -> list[Signal]:
        clips = [Aligned(signal, rate, node.layout.length).read(0, node.layout.length) for signal in signals]
        looped = [clip.take(np.arange(length), axis=1, mode="wrap") for clip in clips]
        return [Filtered(ArraySignal(audio, rate), lowpass) for audio in looped]

    probe = trial
    for _ in range(3):  # A method may choose longer segments for longer audio.
        length = max(length, _SEAMS * probe.segment() + 2 * near)
        probe = _Trial(trial.separator, prepared(trial.inputs), prepared(trial.guides))
    segment, outputs = probe.segment(), probe.outputs()
    level = np.sqrt(np.mean(np.square(read_whole([Sum(probe.inputs)])[0])))
    near = min(near, segment // 2)
    for seam in range(segment, length - near, segment)[:_SEAMS]:
        around = read_together(outputs, seam - near - highpass.context, seam + near + highpass.context, Scope())
        for name, audio in zip(probe.names(), around, strict=True):
            steps = np.abs(highpass.apply(audio)).max(axis=0) / step_response
            at_seam = np.abs(np.arange(-near, near)) <= highpass.context
            size = steps[at_seam].max()
            if size > max(level * 10 ** (_CLICK_DB / 20), _CLICK_OVER_NEIGHBOURS * steps[~at_seam].max(initial=0)):
                raise WorkbenchError(
                    f"{name!r} clicks where two segments meet, at sample {seam}: it jumps by {size:.2g}, where the "
                    f"input's RMS is {level:.2g}. Neighbouring segments must agree at their seam. Give them more "
                    "`context`, or fade from one analysis to the next."
                )


def _differ(first: Array, second: Array) -> bool:
    return first.shape != second.shape or not np.allclose(first, second, rtol=0, atol=TOLERANCE)


def _other_values(parameter: Parameter, value: Any) -> list[Any]:
    """Values that differ clearly from this one. A number goes a third of the way to the farther end of its slider."""
    if isinstance(parameter, Switch):
        return [not value]
    if isinstance(parameter, Choice):
        return [option for option in parameter.options if option != value]
    if isinstance(parameter, Matrix):
        return [(np.array(value) / 2).tolist()] if value else []
    if not isinstance(parameter, Number):
        return []
    to_slider, from_slider = (np.log, np.exp) if parameter.log and parameter.minimum > 0 else (np.array, np.array)
    low, here, high = to_slider([parameter.minimum, value, parameter.maximum])
    end = high if high - here > here - low else low
    other = float(from_slider(here + (end - here) / 3))
    if parameter.integer:
        return [math.ceil(other) if other > value else math.floor(other)]
    return [other]


def _demo(count: int, rate: int, stems_only: bool = False) -> list[Signal]:
    """Some seconds of the demo song, or of several of its instruments."""
    signals: list[Signal] = []
    for name in ("mixture",) if count == 1 and not stems_only else _DEMO_STEMS[:count]:
        audio, demo_rate, _ = read_audio(demo_folder() / f"{name}.flac")
        start, stop = _DEMO_S
        excerpt = ArraySignal(audio[:, start * demo_rate : stop * demo_rate], demo_rate)
        signals.append(Aligned(excerpt, rate, (stop - start) * rate))
    return signals


def described(separator: Separator) -> str:
    """Name the method, with the settings that differ from its defaults."""
    defaults = type(separator)().values()
    changes = [f"{name}={value!r:.40}" for name, value in separator.values().items() if value != defaults[name]]
    return f"{separator.name} with {', '.join(changes)}" if changes else separator.name

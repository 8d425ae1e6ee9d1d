"""One step at work. A node fits a separator, feeds it with blocks, and checks what comes out."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, trimmed
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.parameters import MethodStage
from workbench.core.plots import Trace
from workbench.engine.cache import Cache, size_of
from workbench.engine.cancellation import cancellable, check_cancelled
from workbench.engine.channel_groups import ChannelGroups
from workbench.engine.estimates import Estimates, Ledger
from workbench.engine.file_scan import ScanningReader
from workbench.engine.fit_reader import FitReader
from workbench.engine.models import ReadyModel, model_key, ready_model
from workbench.engine.plan import efficient_span, round_up
from workbench.engine.scan import spans
from workbench.engine.signals import (
    Aligned,
    Scope,
    Signal,
    Sum,
    common_channels,
    content_key,
    files_behind,
    read_together,
)
from workbench.engine.stem_signal import StemSignal
from workbench.methods.contract import Block, Layout, Mask, Report, Separator
from workbench.methods.failures import MethodError

# Even whole-file scans keep an analysis this small: it evicts little, and spares the next scan the costly part.
_SMALL_ANALYSIS_BYTES = 2**17
# How much of each end of a signal is needed to tell a DC offset from a bass note.
_DC_OFFSET_S = 0.4


def layout_of(inputs: Sequence[Signal], origin: Signal | None, guides: Sequence[Signal] = ()) -> Layout:
    channels = common_channels([*inputs, origin] if origin else inputs)
    return Layout(inputs[0].rate, channels, inputs[0].length, len(inputs), len(guides))


class Node:
    """A separator with its inputs. `fit` must come before any read.

    `output`, `masks`, `trace` and `inspect` count samples at the input's rate, and all else at the working rate.
    """

    def __init__(
        self,
        separator: Separator,
        inputs: Sequence[Signal],
        origin: Signal | None,
        cache: Cache,
        guides: Sequence[Signal] = (),
    ) -> None:
        self.separator = separator
        self.input_layout = given = layout_of(inputs, origin, guides)
        rate, channels = separator.working_rate(given), separator.working_channels(given)
        self.layout = replace(given, rate=rate, length=-(-given.length * rate // given.rate))
        """The input's layout at the method's working rate."""
        self.inputs = inputs
        self._material = [*inputs, origin] if origin else list(inputs)
        self.sources = [_conformed(self.layout, signal, holds_ends=True) for signal in self._material]
        self.sources += [_conformed(self.layout, guide) for guide in guides]
        self._method = separator if channels == given.channels else ChannelGroups(separator, self.layout, channels)

        seen = replace(self.layout, channels=channels)
        separator.check(seen)
        self.context = separator.context(seen)
        self.segment = separator.segment(seen)
        self.part = separator.part(seen)
        self._estimate_margin = separator.estimate_margin(seen)
        self._stem_count = len(separator.stems(seen))
        self._output_count = self._stem_count + len(separator.extras())
        self.chunk = self.segment or efficient_span(self.context)
        if separator.provides("estimate"):
            # A span also reads the estimates of both its neighbours, so it should be several segments long.
            self.chunk = round_up(efficient_span(self.context), self.segment or 1)

        self._method_key = (separator.name, separator.version, separator.revision, model_key(separator))
        self.key = self._key("render")
        self._analysis_key = self._key("analyse")
        self.cache = self._fits = cache
        self.shared_chunks = cache.shared_work(self.key)
        self._analyses = cache.shared_work(self._analysis_key)
        self._ready = ReadyModel()
        self.fitted: Any = None
        self.estimates: Estimates | None = None
        """Present after the fit, if the method's analysis is slow."""

    def _key(self, stage: MethodStage) -> str:
        keys = [signal.key for signal in self.sources]
        return content_key(self._method_key, stage, self.separator.values_up_to(stage), keys, self.layout)

    def output(self, index: int) -> Signal:
        """A stem or an extra, at the input's rate."""
        if self.layout == self.input_layout:
            return StemSignal(self, index)
        if index != self._stem_count - 1 or not self.separator.adds_up:
            return _conformed(self.input_layout, StemSignal(self, index))
        # Resampling loses the top of the spectrum. The last stem is the remainder, so that the stems still add up.
        has_origin = len(self._material) > self.layout.inputs
        whole = self._material[-1:] if has_origin else self._material
        others = [self.output(other) for other in range(index)]
        return Sum([*whole, *others], [1.0] * len(whole) + [-1.0] * len(others))

    # Fitting.

    def fit(self, fits: Cache, progress: Progress) -> None:
        """Make the step ready to be read, or raise why it cannot run. `fits` keeps what should outlive the node."""
        self._fits = fits
        if failure := fits.get((self.key, "failure")):
            function, cause = failure
            raise MethodError(self.separator, function, cause, self.key)
        self._ready = ready_model(self.separator, progress)
        if self.separator.provides("fit"):
            self.fitted = self._shared_fit(progress)
        if self.separator.provides("estimate"):
            self.estimates = self._new_estimates()

    def _shared_fit(self, progress: Progress) -> Any:
        """Find or compute the fit. While a node holds it, others get it too, even if it is too large for the cache."""
        key, latest = self._key("fit"), 0.0

        def report(fraction: float) -> None:
            nonlocal latest
            latest = fraction
            progress(fraction)

        def compute(_: None) -> tuple[Any]:
            """The tuple tells a fit that is None from one that is missing."""
            report(0.0)
            with closing(FitReader(self.sources)) as reader:
                files = files_behind(self.inputs)
                read = ScanningReader(
                    lambda start, stop: self._as_block(start, stop, 0, reader.read(start, stop)), files, self.cache
                )
                return (self._method.fit(read, self.layout, report),)

        self._fitting = self.cache.shared_work(key)
        self._fit_task = self._fitting.task("fit")
        with cancellable(lambda: progress(latest)):
            known = self._fit_task.result(lambda: self._fits.get(key), lambda: None, compute)
        self._fits.put(key, known)
        return known[0]

    def _new_estimates(self) -> Estimates:
        if not self.segment:
            raise MethodError(self.separator, "segment", "a method that estimates needs segments", self.key)
        ledger = self._fits.get(self._analysis_key) or Ledger()
        self._fits.put(self._analysis_key, ledger)
        fit_key = self._key("fit") if self.separator.provides("fit") else ""
        key = content_key(self._method_key, self.separator.values_up_to("analyse"), fit_key)
        grid = self.layout, self.input_layout.rate, self.segment, self.context, self._estimate_margin
        return Estimates(key, *grid, self.separator.uses_all_cores, self.block, self._estimate, ledger, self.cache)

    def _estimate(self, block: Block, progress: Progress) -> Array:
        with self._blamed("estimate"):
            estimate = np.asarray(self._method.estimate(block, progress), np.float32)
            if estimate.shape[-1:] != block.inputs[0].shape[-1:]:
                raise ValueError("its last axis must span the segment and the context")
            return estimate

    @contextmanager
    def _blamed(self, function: str) -> Iterator[None]:
        """Blame this step for any failure of a function of its method, or of the checks on the result.

        The step's next `fit` raises the failure again. So it becomes the step's problem, and the other steps play on.
        """
        try:
            yield
        except Cancelled:
            raise
        except Exception as error:
            cause = error.cause if isinstance(error, MethodError) else str(error)
            self._fits.put((self.key, "failure"), (function, cause))
            raise MethodError(self.separator, function, cause, self.key) from error.__cause__ or error

    # What the method shows.

    def report(self) -> Report:
        """Give the same object for as long as the step is unchanged, which spares the window from drawing it again."""
        report = self.cache.get((self.key, "report"))
        if report is None:
            report = self._shown("report", self.layout, self.fitted)
            report = replace(report, remarks=(*report.remarks, *self._ready.remarks))
            self.cache.put((self.key, "report"), report)
        return report

    def inspect(self, start: int, stop: int) -> Report:
        return self._shown("inspect", self.blocks(*self._at_working_rate(start, stop), Scope()))

    def _shown(self, function: str, *arguments: Any) -> Report:
        """Get a report from the method, or one that says why there is none. A faulty plot does not silence the step."""
        try:
            report = getattr(self._method, function)(*arguments)
            if not isinstance(report, Report):
                raise MethodError(self.separator, function, f"it must return a Report, not {report!r:.60}")
        except WorkbenchError as error:
            return Report(remarks=(f"Nothing can be shown, because {error}.",))
        return report

    def trace(self, start: int, stop: int, scope: Scope) -> Trace | None:
        block = self.block(*self._at_working_rate(start, stop), scope)
        with self._blamed("trace"):
            return self._method.trace(block)

    def directions(self) -> dict[str, float]:
        return self._method.directions(self.layout, self.fitted)

    def masks(self, start: int, stop: int) -> dict[str, Mask]:
        """By stem, the masks of all frames that touch this span. It is empty if the method does not mask."""
        if not self.separator.provides("masks"):
            return {}
        start, stop = self._at_working_rate(start, stop)
        pieces = []
        for span in spans(start, stop, self.chunk):
            check_cancelled()
            for block in self.blocks(*span, Scope(keep=False)):
                with self._blamed("masks"):
                    pieces.append(self._method.masks(block))
        return {stem: _joined_mask([piece[stem] for piece in pieces], start, stop) for stem in pieces[0]}

    def _at_working_rate(self, start: int, stop: int) -> tuple[int, int]:
        rate, input_rate = self.layout.rate, self.input_layout.rate
        return start * rate // input_rate, -(-stop * rate // input_rate)

    # Blocks.

    def block(self, start: int, stop: int, scope: Scope) -> Block:
        """Read any span into a block, without its analysis."""
        passes_an_end = start < self.context or stop + self.context > self.layout.length
        # A method with segments takes the DC offset out of each one by itself.
        if self.segment or not self.context or not passes_an_end:
            return self._block_with(self.context, start, stop, scope)
        # Otherwise a DC offset would end in a step, which filters and masks turn into a click.
        wide = self._block_with(max(self.context, round(_DC_OFFSET_S * self.layout.rate)), start, stop, scope)
        spare = wide.context - self.context
        inputs = tuple(trimmed(wide.with_dc_continued(audio), spare) for audio in wide.inputs)
        origin = None if wide.origin is None else trimmed(wide.origin, spare)
        guides = tuple(trimmed(guide, spare) for guide in wide.guides)
        return replace(wide, context=self.context, inputs=inputs, origin=origin, guides=guides)

    def _block_with(self, context: int, start: int, stop: int, scope: Scope) -> Block:
        pieces = read_together(self.sources, start - context, stop + context, scope)
        return self._as_block(start, stop, context, pieces)

    def _as_block(self, start: int, stop: int, context: int, pieces: Sequence[Audio]) -> Block:
        """Make a block from a piece of each source. Mono material is spread over the step's channels."""
        channels, count = self.layout.channels, len(self._material)
        audio = [piece if len(piece) == channels else np.repeat(piece, channels, axis=0) for piece in pieces[:count]]
        inputs, guides = tuple(audio[: self.layout.inputs]), tuple(pieces[count:])
        origin = audio[-1] if count > self.layout.inputs else None
        model = self._ready.model
        return Block(self.layout, start, stop, context, inputs, origin, self.fitted, guides=guides, model=model)

    def blocks(self, start: int, stop: int, scope: Scope) -> list[Block]:
        """Cover a span with consecutive blocks that are ready to render. With segments, they are whole parts."""
        pieces = [(start, stop)]
        if self.segment and not self.estimates:
            pieces = spans(start - start % self.part, round_up(stop, self.part), self.segment)
        return [self._analysed(self.block(*piece, scope), scope) for piece in pieces]

    def _analysed(self, block: Block, scope: Scope) -> Block:
        """Add the estimates of the block's span, or the analysis of the segment that it lies in."""
        if self.estimates:
            return replace(block, analysis=self.estimates.read(block.start, block.stop, scope.plan))
        if not self.segment:
            return block
        first = block.start - block.start % self.segment
        key = (self._analysis_key, first, self.context)

        def whole_segment() -> Block:
            is_whole = block.stop - block.start == self.segment
            return block if is_whole else self.block(first, first + self.segment, scope)

        def analyse(segment: Block) -> Any:
            with self._blamed("analyse"):
                analysis = self._method.analyse(segment)
            if scope.keep or size_of(analysis) <= _SMALL_ANALYSIS_BYTES:
                self.cache.put(key, analysis)
            return analysis

        analysis = self._analyses.task(key).result(lambda: self.cache.get(key), whole_segment, analyse)
        return replace(block, analysis=analysis)

    # Rendering.

    def render(self, block: Block, scope: Scope) -> Sequence[Audio]:
        """Render all outputs of a block."""
        check_cancelled()
        block = self._analysed(block, scope)
        with self._blamed("render"):
            return self._checked(self._method.render(block), block)

    def _checked(self, rendered: Sequence[Audio], block: Block) -> list[Audio]:
        """Make sure that the method's outputs are audio, so that a fault shows here and not in a later step."""
        outputs = [np.asarray(audio, np.float32) for audio in rendered]
        shape = (self.layout.channels, block.stop - block.start)
        if len(outputs) != self._output_count:
            raise ValueError(f"it must give {self._output_count} stems and extras, not {len(outputs)}")
        for audio in outputs:
            if audio.shape != shape:
                raise ValueError(f"an output is shaped {audio.shape}, not {shape}")
            if not np.isfinite(audio).all():
                raise ValueError(f"it gave a NaN or infinite sample after {block.start / self.layout.rate:.1f} s")
        return outputs


def _conformed(layout: Layout, signal: Signal, holds_ends: bool = False) -> Signal:
    """Give a signal the layout's rate and length."""
    if (signal.rate, signal.length) == (layout.rate, layout.length):
        return signal
    return Aligned(signal, layout.rate, layout.length, holds_ends=holds_ends)


def _joined_mask(pieces: Sequence[Mask], start: int, stop: int) -> Mask:
    """Join the masks of consecutive blocks, and keep the frames that touch a span. Neighbours share some frames."""
    frames = pieces[0].stft.frames_touching(start, stop)
    parts, done = [], frames.start
    for piece in pieces:
        end = min(piece.frames.stop, frames.stop)
        parts.append(piece.gains[:, done - piece.frames.start : end - piece.frames.start])
        done = end
    return replace(pieces[0], gains=np.concatenate(parts, axis=1, dtype=np.float32), frames=frames)

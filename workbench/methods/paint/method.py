"""A mask painted by hand. With one input it cuts a new stem out; with two it moves material between them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.parameters import Number
from workbench.dsp.stft import Stft
from workbench.methods.contract import Block, Layout, Mask, Separator
from workbench.methods.masking import MaskKind, WindowMs, masks_of, transform
from workbench.methods.paint.canvas import DEFAULT_SOFTNESS, Grid, Ink, draw, is_near
from workbench.methods.paint.strokes import Stroke, Strokes


@dataclass(frozen=True)
class Paint(Separator):
    name = "paint"
    title = "Paint"
    summary = "Takes what you paint on the spectrogram into a new stem, or moves it between two stems."
    input_counts = range(1, 3)
    repairs = True
    by_hand = True

    strokes: Annotated[
        tuple[Stroke, ...],
        Strokes(
            "Strokes",
            "In order. A tool is brush, harmonic, eraser, rectangle, lasso or wand. A stroke may also give radius_s, "
            "radius_octaves or radius_hz, harmonics, and into (1 or 2: the stem that gets the material).",
        ),
    ] = ()
    mask: MaskKind = "soft"
    softness: Annotated[
        float,
        Number(
            "Soft edges",
            "How gradually all strokes fade out. Softer rings less.",
            0,
            1,
            when={"mask": ("soft",)},
            ends=("sharp", "soft"),
        ),
    ] = DEFAULT_SOFTNESS
    window_ms: WindowMs = 93.0

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("painted", "rest") if layout.inputs == 1 else ("first", "second")

    def stft(self, rate: int) -> Stft:
        return transform(self.window_ms, rate)

    def context(self, layout: Layout) -> int:
        return self.stft(layout.rate).length

    def render(self, block: Block) -> list[Audio]:
        stft = self.stft(block.layout.rate)
        second = block.core(block.inputs[-1])
        first = block.core(block.inputs[0]) if len(block.inputs) > 1 else np.zeros_like(second)
        if not self._strokes_near(*self._frame_times(block)):
            return [first, second]
        spectra, canvas = self._spectra_and_canvas(block)
        spectrum = spectra[-1] * np.maximum(canvas, 0)
        if len(spectra) > 1:
            spectrum += spectra[0] * np.minimum(canvas, 0)
        moved = stft.inverse(spectrum, block.start, block.stop)
        return [first + moved, second - moved]

    def masks(self, block: Block) -> dict[str, Mask]:
        """With two inputs each stem takes from both, so that no single mask gives it."""
        if len(block.inputs) > 1:
            return {}
        _, canvas = self._spectra_and_canvas(block)
        return masks_of(block, self.stft(block.layout.rate), {"painted": np.maximum(canvas, 0), "rest": None})

    def _frame_times(self, block: Block) -> tuple[Array, float]:
        """The times of the frames that touch the block, and the step between them, in seconds."""
        stft = self.stft(block.layout.rate)
        frames, step_s = stft.frames_touching(block.start, block.stop), stft.hop / block.layout.rate
        return np.arange(frames.start, frames.stop) * step_s, step_s

    def _spectra_and_canvas(self, block: Block) -> tuple[list[Array], Array]:
        rate, stft = block.layout.rate, self.stft(block.layout.rate)
        frames, (times, step_s) = stft.frames_touching(block.start, block.stop), self._frame_times(block)
        spectra = [stft.forward(audio, block.start - block.context, frames) for audio in block.inputs]
        snaps = any(stroke.tool == "harmonic" for stroke in self._strokes_near(times, step_s))
        magnitude = np.abs(sum(spectra)).mean(axis=0) if snaps else None
        return spectra, self.canvas(times, step_s, stft.frequencies(rate), rate, magnitude)

    def canvas(self, times: Array, step_s: float, hertz: Array, rate: int, magnitude: Array | None = None) -> Array:
        """Draw the strokes on any rising grid (times, hertz). 1 sends a bin to the first stem, and −1 to the second."""
        inks = (Ink(stroke, 1 if stroke.into == 1 else -1) for stroke in self.strokes)
        grid = Grid(times, step_s, hertz, rate / self.stft(rate).length)
        if self.mask == "soft":
            return draw(inks, grid, self.softness, magnitude)
        return np.rint(draw(inks, grid, 0, magnitude))

    def _strokes_near(self, times: Array, step_s: float) -> list[Stroke]:
        return [stroke for stroke in self.strokes if is_near(stroke, times, step_s)]

"""Separation by stereo position: each bin goes to the range in which its level difference places it.

The idea is that of ADRess (Barry, Lawlor and Coyle 2004), with the position in closed form instead of by a scan.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.parameters import Intervals, Number, Ranges
from workbench.methods.contract import Block, Layout, Mask, Report, Separator
from workbench.methods.masking import MaskKind, WindowMs, masks_of, transform
from workbench.methods.pan.positions import inside, locate

RANGES = Ranges(
    "Ranges",
    "Positions from −1 (left) to 1 (right). Each range is a stem, and overlapping ones share. "
    "The default extracts the centre.",
    -1,
    1,
    most=6,
)
CENTRE: Intervals = ((-0.15, 0.15),)
THIRDS: Intervals = ((-1.0, -0.25), (-0.25, 0.25), (0.25, 1.0))
# At full strength a phase difference of about 25° halves a centred bin.
_STRONGEST_REJECTION = 16


@dataclass(frozen=True)
class Pan(Separator):
    name = "pan"
    title = "Pan position"
    summary = "Picks sounds by where they sit between left and right, such as a voice in the centre."

    ranges: Annotated[Intervals, RANGES] = CENTRE
    mask: MaskKind = "soft"
    softness: Annotated[
        float,
        Number(
            "Soft edges",
            "How gradually ranges fade out. Softer warbles less.",
            0,
            0.5,
            when={"mask": ("soft",)},
            ends=("leaks less", "smoother"),
        ),
    ] = 0.1
    reject_wide: Annotated[
        float,
        Number(
            "Reject wide sound",
            "Sends what differs in phase between the channels, such as reverb, to the residual. "
            "Use 0 for recordings from spaced microphones.",
            0,
            1,
            ends=("keep reverb", "drier"),
        ),
    ] = 0.3
    window_ms: WindowMs = 93.0

    @property
    def range_stems(self) -> tuple[str, ...]:
        return tuple(f"range-{number + 1}" for number in range(len(self.ranges)))

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return (*self.range_stems, "residual")

    def context(self, layout: Layout) -> int:
        return transform(self.window_ms, layout.rate).length

    def render(self, block: Block) -> list[Audio]:
        stft = transform(self.window_ms, block.layout.rate)
        spectrum, gains = self._spectrum_and_gains(block)
        stems = [stft.inverse(spectrum * gain, block.start, block.stop) for gain in gains]
        return [*stems, block.core(block.inputs[0]) - sum(stems)]

    def masks(self, block: Block) -> dict[str, Mask]:
        _, gains = self._spectrum_and_gains(block)
        by_stem = dict(zip(self.stems(block.layout), [*gains, None], strict=True))
        return masks_of(block, transform(self.window_ms, block.layout.rate), by_stem)

    def report(self, layout: Layout, fitted: None) -> Report:
        if layout.channels == 1:
            return Report(remarks=("This input is mono, so all of it lies at the centre.",))
        if layout.channels > 2:
            return Report(remarks=("Positions come from the first two channels. The others get the same masks.",))
        return Report()

    def _spectrum_and_gains(self, block: Block) -> tuple[Array, list[Array]]:
        """Transform the block, and compute each range's gains (frames, bins)."""
        stft, is_soft = transform(self.window_ms, block.layout.rate), self.mask == "soft"
        frames = stft.frames_touching(block.start, block.stop)
        spectrum = stft.forward(block.inputs[0], block.start - block.context, frames)
        position, width = locate(spectrum)
        focus = np.exp(width * np.float32(-_STRONGEST_REJECTION * self.reject_wide))
        claims = [inside(position, low, high, self.softness if is_soft else 0.0) for low, high in self.ranges]
        # Where ranges overlap, they share the bin.
        share = (focus if is_soft else np.rint(focus)) / np.maximum(np.sum(claims, axis=0), 1)
        return spectrum, [claim * share for claim in claims]

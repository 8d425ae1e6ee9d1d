"""The base of methods that cannot work block by block."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Audio, Progress, padded, part_of
from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Block, Layout, Reader, Separator
from workbench.methods.failures import MethodError, guard_functions

# Earlier steps need many times the memory of what is read from them, so the signal is read in pieces.
_PIECE = 2**18
_READING_SHARE = 0.1


@dataclass(frozen=True)
class WholeSignal(Separator):
    """A method that provides `separate` in place of `render`.

    It runs as the fit: once for each setting, while the previous setting plays on. Its stems are then held in memory.
    """

    max_length_s: ClassVar[float] = 600
    """A longer input is refused."""

    @abstractmethod
    def separate(self, block: Block, progress: Progress) -> Sequence[Audio]:
        """Compute each stem and then each extra, from a block that holds the whole signal.

        Call `progress` with the fraction done several times a second. Only then can the work be cancelled.
        """

    def __init_subclass__(cls) -> None:
        """Guard `separate` too, or its exceptions would be put down to `fit`."""
        super().__init_subclass__()
        guard_functions(cls, WholeSignal)

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> list[Audio]:
        length_s = layout.length / layout.rate
        if length_s > self.max_length_s:
            raise WorkbenchError(
                f"it takes the whole signal at once, which may last at most {self.max_length_s:g} s, "
                f"and this one lasts {length_s:.1f} s"
            )
        block = _read_whole(read, layout.length, part_of(progress, 0, _READING_SHARE))
        outputs = [
            np.asarray(audio, np.float32) for audio in self.separate(block, part_of(progress, _READING_SHARE, 1))
        ]
        for audio in outputs:
            if audio.shape != block.inputs[0].shape:
                raise MethodError(self, "separate", f"an output is shaped {audio.shape}, not {block.inputs[0].shape}")
        return outputs

    def render(self, block: Block) -> list[Audio]:
        past_the_end = max(0, block.stop - block.layout.length)
        return [padded(audio[:, block.start : block.stop], 0, past_the_end) for audio in block.fitted]


def _read_whole(read: Reader, length: int, progress: Progress) -> Block:
    pieces = []
    for start in range(0, length, _PIECE):
        progress(start / length)
        pieces.append(read(start, min(start + _PIECE, length)))
    inputs = tuple(map(np.hstack, zip(*(piece.inputs for piece in pieces), strict=True)))
    guides = tuple(map(np.hstack, zip(*(piece.guides for piece in pieces), strict=True)))
    origins = [piece.origin for piece in pieces if piece.origin is not None]
    return replace(pieces[0], stop=length, inputs=inputs, guides=guides, origin=np.hstack(origins) if origins else None)

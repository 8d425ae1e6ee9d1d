"""What a fit leaves behind, and how it separates any span."""

from dataclasses import dataclass, field

import numpy as np

from workbench.core.arrays import Audio
from workbench.methods.room.directions import Bearings
from workbench.methods.room.filters import BinFilters, LongFilters
from workbench.methods.room.microphones import Microphones
from workbench.methods.room.post_filter import PostFilter


@dataclass(frozen=True)
class Attempt:
    window_length: int
    weight: float
    steps: tuple[float, ...]
    """How far each iteration moved the outputs, as a share of their power."""


@dataclass(frozen=True, eq=False)
class Model:
    microphones: Microphones
    filters: BinFilters | LongFilters
    """They give all stems but the last, which is the exact remainder."""
    bearings: Bearings
    attempts: tuple[Attempt, ...]
    post_filter: PostFilter | None = None
    offsets: Audio = field(default_factory=lambda: np.zeros((1, 1), np.float32))
    """Each channel's DC offset, shaped (channels, 1)."""

    def stems(self, audio: Audio, audio_start: int, start: int, stop: int, post_filter: bool) -> list[Audio]:
        """All stems but the last over a span, from `audio` (channels, samples) that begins at `audio_start`."""
        if not post_filter or self.post_filter is None:
            return list(self.filters.images(audio, audio_start, start, stop))
        stft = self.post_filter.stft
        first, last = stft.samples_under(stft.frames_touching(start, stop))
        images = self.filters.images(audio, audio_start, first, last)
        sources = list(images)
        # The remainder is the last source, unless it is a residual, which stays as it is.
        if len(sources) < len(self.post_filter.leakage):
            sources.append(audio[:, first - audio_start : last - audio_start] - images.sum(axis=0))
        return self.post_filter.apply(sources, first, start, stop, len(images))

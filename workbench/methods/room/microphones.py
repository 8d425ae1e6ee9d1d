"""Which channels of a recording are worth using, and their conditioning for a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array

# Power ratios: to the loudest channel, and to the channel's own power once the others are subtracted.
_DEAD_POWER = 1e-8
_COPY_POWER = 1e-7
_DITHER = 3e-5


@dataclass(frozen=True, eq=False)
class Microphones:
    used: tuple[int, ...]
    dead: tuple[int, ...]
    copies: tuple[int, ...]
    """Channels that are a mix of earlier ones, such as an identical one."""
    levels: Array
    """The RMS of each used channel."""
    to_channels: Array
    """Shaped (channels, used): every channel as a mix of the conditioned ones."""

    @classmethod
    def of(cls, covariance: Array) -> "Microphones":
        """Sort the channels by their covariance. A copy has no power left once the earlier channels are subtracted."""
        powers, unexplained = np.diag(covariance), covariance.copy()
        used: list[int] = []
        dead: list[int] = []
        copies: list[int] = []
        for index, power in enumerate(powers):
            if power <= max(_DEAD_POWER * powers.max(), 1e-60):
                dead.append(index)
            elif unexplained[index, index] < _COPY_POWER * power:
                copies.append(index)
            else:
                used.append(index)
                unexplained -= np.outer(unexplained[index], unexplained[index]) / unexplained[index, index]
        levels = np.sqrt(powers[used])
        to_channels = np.eye(len(powers))[:, used]
        if copies:
            to_channels[copies] = np.linalg.solve(covariance[np.ix_(used, used)], covariance[np.ix_(used, copies)]).T
        return cls(tuple(used), tuple(dead), tuple(copies), levels, to_channels * levels)

    @property
    def conditioning(self) -> Array:
        """The matrix (used, channels) that picks the used channels at unit power."""
        return np.eye(len(self.to_channels))[list(self.used)] / self.levels[:, None]

    def conditioned(self, pieces: Sequence[Array]) -> list[Array]:
        """The used channels of pieces (channels, samples), without offset and at unit power.

        Faint noise, the same every time, keeps empty bands and digital silence from making any matrix singular.
        """
        random = np.random.default_rng(0)
        results = []
        for piece in pieces:
            audio = piece[list(self.used)]
            audio -= audio.mean(axis=1, keepdims=True)
            audio /= self.levels[:, None].astype(np.float32)
            audio += (random.random(audio.shape, np.float32) - np.float32(0.5)) * np.float32(_DITHER)
            results.append(audio)
        return results

"""How much of each bin is sound, given the noise's spectrum.

Let γ be a bin's power over the noise's. A Wiener filter has the gain ξ / (1 + ξ), where ξ is the true ratio of sound to
noise. Taking ξ from one bin's γ lets chance peaks of the noise through, and they are heard as musical noise. So here

    ln ξ = Σ weight × ln min(mean of γ over a neighbourhood, ceiling) − offset.

Small neighbourhoods follow partials and attacks. Large ones hardly vary in noise, and say whether anything sounds
there at all. The weights are rounded from a least-squares fit to speech and music in white and pink noise.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.kernels import kernel


class _Neighbourhood(NamedTuple):
    frames: int
    bins: int
    weight: float
    ceiling: float = math.inf


_NEIGHBOURHOODS = (
    _Neighbourhood(3, 1, 0.9),
    _Neighbourhood(7, 3, 0.6),
    _Neighbourhood(31, 1, 0.35),
    _Neighbourhood(9, 9, 1.25, ceiling=math.e),
    _Neighbourhood(5, 61, 1.5, ceiling=math.e),
)
_OFFSET = 4.9
# These limits on γ change no gain that matters, and keep all that follows within float32.
_MIN_RATIO, _MAX_RATIO = 1e-3, 1e9

NEIGHBOUR_FRAMES = max(each.frames for each in _NEIGHBOURHOODS) // 2


def wiener_gains(power: Array, noise: Array) -> Array:
    """Give the gains of `power` (frames, bins), without the `NEIGHBOUR_FRAMES` at each end. `noise` is (bins,)."""
    with np.errstate(over="ignore"):
        ratios = power / np.maximum(noise, np.finfo(np.float32).tiny)
    np.clip(ratios, _MIN_RATIO, _MAX_RATIO, out=ratios)
    log_inverse = np.full((len(power) - 2 * NEIGHBOUR_FRAMES, power.shape[1]), _OFFSET, np.float32)
    for frames, bins, weight, ceiling in _NEIGHBOURHOODS:
        means = _local_means(ratios, frames, bins, ceiling)
        np.log(means, out=means)
        means *= weight
        log_inverse -= means
    return 1 / (1 + np.exp(log_inverse))


@kernel
def _local_means(values: Array, frames: int, bins: int, ceiling: float) -> Array:
    """Average over a box around each value, with the edge bins repeated. Running sums would depend on the block."""
    width, margin = values.shape[1], bins // 2
    means = np.zeros((len(values) - 2 * NEIGHBOUR_FRAMES, width), np.float32)
    padded = np.empty(width + 2 * margin, np.float32)
    sums = padded[margin : margin + width]
    for frame in range(len(means)):
        sums[:] = 0
        for step in range(frames):
            _add(values[frame + NEIGHBOUR_FRAMES - frames // 2 + step], sums)
        padded[:margin] = sums[0]
        padded[margin + width :] = sums[-1]
        row = means[frame]
        for step in range(bins):
            _add(padded[step:], row)
        for index in range(width):
            row[index] = min(row[index] / np.float32(frames * bins), np.float32(ceiling))
    return means


@kernel
def _add(source: Array, target: Array) -> None:
    for index in range(len(target)):
        target[index] += source[index]

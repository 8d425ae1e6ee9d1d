"""What the network sees of a spectrogram. This is part of the exported graph, so the app has no copy of it.

Every feature is a ratio, so the level does not matter. Complex numbers are pairs of real tensors, which ONNX can hold.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from workbench.methods.four_stems.grid import BAND_GROUPS, BINS, HOPS_PER_WINDOW

FEATURES = 12
_NEARBY_FRAMES = 12
_FLOOR = 1e-8
"""Bands this far below the surrounding total power count as empty."""
_TINY = 1e-18

Complex = tuple[Tensor, Tensor]


def pooled(values: Tensor) -> Tensor:
    """Sum the last axis from bins into bands."""
    groups = values.split([count * width for count, width in BAND_GROUPS], -1)
    sums = [group.reshape(*group.shape[:-1], *shape).sum(-1) for group, shape in zip(groups, BAND_GROUPS, strict=True)]
    return torch.cat(sums, -1)


def features(real: Tensor, imaginary: Tensor) -> Tensor:
    """Turn a spectrum (batch, channels, frames, BINS) into features (batch, FEATURES, frames, BANDS)."""
    mid = (real.mean(1), imaginary.mean(1))
    mid_power = mid[0] * mid[0] + mid[1] * mid[1]
    channel_power = pooled(real * real + imaginary * imaginary)
    whole_power = channel_power.mean(1)
    side_power = (whole_power - pooled(mid_power)).clamp(min=0)
    # A voice stands out most in the mid signal. A little of the side signal keeps sound that cancels there in sight.
    power = whole_power - 0.9 * side_power

    surroundings = _nearby_mean(power.sum(-1, keepdim=True)) + _TINY
    floor = _FLOOR * surroundings
    level = torch.log((power + floor) / surroundings)
    side_share = side_power / (whole_power + floor)
    balance = (channel_power[:, 0] - channel_power[:, -1]) / (whole_power + floor)

    # Between neighbouring bins, phase tells where in the frame the energy lies, and how compact it is.
    timing = _times_conjugate(mid, _shifted(mid, bins=1))
    # Between frames, it tells the exact frequency. An instrument holds that, where a voice glides.
    scale = torch.rsqrt(mid_power + _TINY)
    phase = (mid[0] * scale, mid[1] * scale)
    advance = _times_conjugate(phase, _shifted(phase, frames=1))
    glide = _times_conjugate(_shifted(advance, frames=-1), advance)
    centre_advance = torch.arange(BINS, device=real.device) % HOPS_PER_WINDOW * (2 * math.pi / HOPS_PER_WINDOW)
    detuning = _times_conjugate(advance, (centre_advance.cos(), centre_advance.sin()))
    phase_terms = [*timing, *(part * mid_power for part in (*glide, *detuning))]

    return torch.stack(
        [
            0.25 * level + 2,
            0.5 * torch.log((power + floor) / (_nearby_mean(power) + floor)),
            0.7 * (level - functional.avg_pool1d(level, 9, 1, 4, count_include_pad=False)),
            2 * side_share,
            0.5 * torch.log(1 + 100 * side_share),
            0.7 * balance,
            *(pooled(term).div(power + floor).clamp(-2, 2) for term in phase_terms),
        ],
        1,
    )


def _times_conjugate(first: Complex, second: Complex) -> Complex:
    return first[0] * second[0] + first[1] * second[1], first[1] * second[0] - first[0] * second[1]


def _shifted(values: Complex, frames: int = 0, bins: int = 0) -> Complex:
    """Move values (batch, frames, bins) later and higher, and fill in with zeros."""
    real, imaginary = (functional.pad(part, (bins, -bins, frames, -frames)) for part in values)
    return real, imaginary


def _nearby_mean(values: Tensor) -> Tensor:
    """Average values (batch, frames, bands) over the frames around each."""
    window, padding = (2 * _NEARBY_FRAMES + 1, 1), (_NEARBY_FRAMES, 0)
    return functional.avg_pool2d(values[:, None], window, 1, padding, count_include_pad=False)[:, 0]

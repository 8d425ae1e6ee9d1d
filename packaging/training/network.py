"""The four-stems network: a U-Net over frames and bands, with a layer that groups the harmonics of each pitch."""

import numpy as np
import torch
from torch import Tensor, nn

from training.features import FEATURES
from workbench.methods.four_stems.grid import BAND_WIDTHS, BANDS, HOP_S, HOPS_PER_WINDOW
from workbench.methods.stem_sliders import STEMS

_LOW_BANDS = 40
_PITCHES_HZ = np.geomspace(80, 960, 144)
_HARMONIC_GROUPS = ([1], [2], [3], [4], [5], [6], [7, 8], range(9, 13), range(13, 21), [0.5, 1.5, 2.5, 3.5])
"""The last group lies between the harmonics, and so tells a pitch from the one an octave below."""


def _layer(
    inputs: int, outputs: int, kernel: tuple[int, int] = (3, 3), stride: tuple[int, int] = (1, 1), dilation: int = 1
) -> nn.Module:
    padding = (dilation * (kernel[0] // 2), (kernel[1] - 1) // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, (dilation, 1), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _pointwise(inputs: int, outputs: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, 1, bias=False)


class _Residual(nn.Module):
    """Adds what its layers find to their input."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


def _block(channels: int, dilation: int = 1, kernel: tuple[int, int] = (3, 3)) -> nn.Module:
    return _Residual(_layer(channels, channels, kernel, dilation=dilation))


def _coarser(outer: int, inner: int, stride: tuple[int, int], *layers: nn.Module) -> nn.Module:
    """Go down to a coarser grid, and add what the layers find there to the finer one."""
    return _Residual(_layer(outer, inner, stride=stride), *layers, nn.ConvTranspose2d(inner, outer, stride, stride))


def _whole_spectrum(channels: int, bands: int, width: int, dilations: tuple[int, ...] = (1, 2, 1)) -> nn.Module:
    """Fold the bands into channels, so that the click of a kick drum can vouch for its thump."""
    return _Residual(
        nn.Conv2d(channels, width, (1, bands), bias=False),
        nn.BatchNorm2d(width),
        *(_block(width, dilation, (3, 1)) for dilation in dilations),
        nn.ConvTranspose2d(width, channels, (1, bands)),
    )


class _AcrossRows(nn.Module):
    """Two dense layers along frequency, which all channels and frames share (Choi and others 2020)."""

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Parameter(0.5 * torch.randn(rows, rows) / rows**0.5) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        return x + (torch.relu(x.contiguous() @ self.first) @ self.second).contiguous(memory_format=torch.channels_last)


def _combs() -> Tensor:
    """The weight of each band in each group of harmonics of each pitch, as (BANDS, pitches × groups)."""
    bin_hz = 1 / (HOPS_PER_WINDOW * HOP_S)
    centres_hz = (np.cumsum(BAND_WIDTHS) - (BAND_WIDTHS + 1) / 2) * bin_hz
    step = _PITCHES_HZ[1] / _PITCHES_HZ[0] - 1
    combs = np.zeros((BANDS, len(_PITCHES_HZ), len(_HARMONIC_GROUPS)))
    for group, harmonics in enumerate(_HARMONIC_GROUPS):
        for harmonic in harmonics:
            hertz = harmonic * _PITCHES_HZ
            half_width_hz = np.maximum(BAND_WIDTHS[:, None] * bin_hz, step * hertz)
            combs[:, :, group] += np.maximum(1 - np.abs(centres_hz[:, None] - hertz) / half_width_hz, 0)
    return torch.tensor(combs / (combs.sum(axis=0) + 1e-9), dtype=torch.float32).flatten(1)


class _Harmonics(nn.Module):
    """Works on a grid of frames and pitches, whose channels hold what lies at each pitch's harmonics.

    A melody looks the same there at any pitch, and what is learnt of one harmonic reaches all the others.
    Its input and output have two bands to a row.
    """

    combs: Tensor
    spreads: Tensor

    def __init__(self, channels: int, width: int = 32, per_band: int = 4) -> None:
        super().__init__()
        self.register_buffer("combs", _combs(), persistent=False)
        self.register_buffer("spreads", 0.3 * self.combs.T.contiguous(), persistent=False)
        self.per_band = per_band
        per_pitch = per_band * len(_HARMONIC_GROUPS)
        self.entry, self.exit = _pointwise(channels, 2 * per_band), _pointwise(2 * per_band, channels)
        self.layers = nn.Sequential(
            _layer(per_pitch, width, (1, 1)), _block(width), _block(width, 2), _pointwise(width, per_pitch)
        )

    def forward(self, x: Tensor) -> Tensor:
        by_pitch = self._regridded(self.entry(x), self.combs, len(_PITCHES_HZ))
        return x + self.exit(self._regridded(self.layers(by_pitch), self.spreads, BANDS // 2))

    def _regridded(self, x: Tensor, matrix: Tensor, rows: int) -> Tensor:
        """Apply a matrix to each of the `per_band` planes that are interleaved in (batch, channels, frames, rows)."""
        batch, _, frames, _ = x.shape
        planes = x.permute(0, 2, 3, 1).reshape(batch * frames, -1, self.per_band).transpose(1, 2)
        moved = (planes.reshape(-1, matrix.shape[0]) @ matrix).reshape(batch * frames, self.per_band, -1)
        return moved.transpose(1, 2).reshape(batch, frames, rows, -1).permute(0, 3, 1, 2)


class _LowBands(nn.Module):
    """A second, finer look at the few bands in which kick drum and bass have most of their energy."""

    def __init__(self, context: int, channels: int = 48) -> None:
        super().__init__()
        self.alone = nn.Sequential(
            _layer(FEATURES + 1, channels),
            _block(channels),
            _whole_spectrum(channels, _LOW_BANDS, 192, dilations=(1, 2, 4, 8, 1)),
        )
        self.context = nn.ConvTranspose2d(context, channels, (1, 2), (1, 2))
        self.together = nn.Sequential(_block(channels), _block(channels, kernel=(1, 5)))

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        low = features[..., :_LOW_BANDS]
        # The first feature is the level in the log domain, which hides how far the strongest bands stand out.
        amplitude = 4 * torch.exp(2 * (low[:, :1] - 2))
        seen = torch.cat([low, amplitude], 1).contiguous(memory_format=torch.channels_last)
        # Cut with the channels last, or the gradient comes back in another memory layout, which is far slower.
        low_context = context.permute(0, 2, 3, 1)[:, :, : _LOW_BANDS // 2].contiguous().permute(0, 3, 1, 2)
        return self.together(self.alone(seen) + self.context(low_context))


class Network(nn.Module):
    """Turns features (batch, FEATURES, frames, BANDS) into log odds (batch, 2, stems, frames, BANDS).

    A softmax over the stems gives their masks: first for the mid signal, and then for the side signal.
    """

    def __init__(self) -> None:
        super().__init__()
        self.entry = _layer(FEATURES, 32, (3, 4), (1, 2))
        self.band_identity = nn.Parameter(torch.zeros(1, 32, 1, BANDS // 2))
        coarse = _coarser(128, 128, (2, 2), _block(128), _whole_spectrum(128, BANDS // 16, 192))
        middle = _coarser(64, 128, (2, 2), _block(128), coarse, _block(128), _AcrossRows(BANDS // 8), _block(128))
        fine = _coarser(32, 64, (1, 2), _block(64), _AcrossRows(BANDS // 4), middle, _block(64))
        self.body = nn.Sequential(_block(32), fine, _Harmonics(32), _block(32))
        self.exit = nn.Conv2d(32, 2 * 2 * len(STEMS), 1)
        self.low_bands, self.low_exit = _LowBands(32), nn.Conv2d(48, 2 * len(STEMS), 1, bias=False)
        nn.init.zeros_(self.exit.weight)
        nn.init.zeros_(self.low_exit.weight)

    def forward(self, features: Tensor) -> Tensor:
        batch, _, frames, _ = features.shape
        found = self.body(self.entry(features) + self.band_identity.to(features.dtype))
        odds = self.exit(found).permute(0, 2, 3, 1).reshape(batch, frames, BANDS, -1)
        low = odds[:, :, :_LOW_BANDS] + self.low_exit(self.low_bands(features, found)).permute(0, 2, 3, 1)
        odds = torch.cat([low, odds[:, :, _LOW_BANDS:]], 2)
        return odds.reshape(batch, frames, BANDS, 2, len(STEMS)).permute(0, 3, 4, 1, 2)

"""The drum network: a small U-Net over frames and mel bands, whose middle sees the whole spectrum at once."""

import torch
from torch import nn

from workbench.methods.learned_hpss.features import BANDS, FEATURES


def _layer(inputs, outputs, kernel=(3, 3), stride=1, dilation=1):
    padding = (dilation * (kernel[0] // 2), kernel[1] // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, (dilation, 1), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, channels, dilation, kernel=(3, 3)):
        super().__init__()
        self.layer = _layer(channels, channels, kernel, dilation=dilation)

    def forward(self, x):
        return x + self.layer(x)


class _WholeSpectrum(nn.Module):
    """Folds the bands into channels, so that the click of a kick drum can vouch for its thump."""

    def __init__(self, channels, bands, width):
        super().__init__()
        self.fold = nn.Sequential(nn.Conv2d(channels, width, (1, bands), bias=False), nn.BatchNorm2d(width))
        self.layers = nn.Sequential(*(_Residual(width, dilation, (3, 1)) for dilation in (1, 2, 4)))
        self.unfold = nn.ConvTranspose2d(width, channels, (1, bands))

    def forward(self, x):
        return x + self.unfold(self.layers(self.fold(x)))


class _Level(nn.Module):
    """Goes down to a coarser grid and adds what it finds there to the finer one."""

    def __init__(self, outer, inner, stride, *layers):
        super().__init__()
        self.layers = nn.Sequential(_layer(outer, inner, stride=stride), *layers)
        self.up = nn.ConvTranspose2d(inner, outer, stride, stride)

    def forward(self, x):
        return x + self.up(self.layers(x))


class DrumNetwork(nn.Module):
    """Features (batch, FEATURES, frames, BANDS) to the log odds of drums (batch, frames, BANDS).

    The number of frames must be a multiple of four.
    """

    def __init__(self):
        super().__init__()
        self.entry = nn.Conv2d(FEATURES, 16, 3, padding=1)
        self.band_identity = nn.Parameter(torch.zeros(1, 16, 1, BANDS))
        coarse = _Level(48, 64, (2, 2), _Residual(64, 1), _WholeSpectrum(64, BANDS // 8, 128), _Residual(64, 2))
        middle = _Level(32, 48, (2, 2), _Residual(48, 2), coarse, _Residual(48, 1))
        self.body = nn.Sequential(_Level(16, 32, (1, 2), middle, _Residual(32, 1)), _layer(16, 16))
        self.exit = nn.Conv2d(16, 1, 1)
        nn.init.zeros_(self.exit.weight)
        nn.init.constant_(self.exit.bias, -1)

    def forward(self, features):
        return self.exit(self.body(torch.relu(self.entry(features) + self.band_identity)))[:, 0]

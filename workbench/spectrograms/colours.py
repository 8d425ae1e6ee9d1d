"""Turns values into pixels. A pixel is 0xFFRRGGBB; a colour is "#rrggbb" or the name of a colour map."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array
from workbench.spectrograms.analyser import full_scale_power
from workbench.spectrograms.settings import View

Levels = tuple[float, float]

_RANGE_DB = 78.0
# In music the strongest bin lies about this far below the waveform's peak.
_CREST_DB = 12.0
# How sharply the strongest stem wins a pixel. At the usual range this weighs stems by their power.
_DOMINANCE = 18.0


def colour_range(view: View, peak: float) -> Levels:
    """The values at the ends of the colours, for audio whose largest sample is `peak`."""
    if not view.auto_range:
        return view.floor, view.ceiling
    if view.quantity == "phase":
        return -math.pi, math.pi
    if view.quantity == "pcen":
        return 0.0, (8 + view.pcen_bias) ** view.pcen_power - view.pcen_bias**view.pcen_power
    ceiling_db = 6 * math.ceil(20 * math.log10(peak or 1) / 6 - 0.1) - _CREST_DB
    if not view.full_scale:
        ceiling_db += round(10 * math.log10(full_scale_power(view))) - (12 if view.scale == "mel" else 0)
    magnitude = 10 ** (ceiling_db / 20)
    return {
        "log-power": (ceiling_db - _RANGE_DB, ceiling_db),
        "log": (0.0, math.log1p(view.compression * magnitude)),
        "magnitude": (0.0, magnitude / 4),
        "power": (0.0, (magnitude / 8) ** 2),
    }[view.quantity]


def _rgb(colour: str) -> Array:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / np.float32(255)


def _glow(intensity: Array) -> tuple[Array, Array]:
    """How much of a stem's colour, and how much white, shows: black, through the colour, to nearly white."""
    return np.minimum(intensity / 0.78, 1) ** 2, np.maximum(intensity - 0.78, 0) * 2.6


@lru_cache(maxsize=64)
def colour_table(colour: str) -> Array:
    """256 colours as (256, 3), from 0 to 1."""
    if not colour.startswith("#"):
        from cmap import Colormap

        return Colormap(f"matlab:{colour}" if colour.startswith("gray") else colour).lut(256)[:, :3]
    tint, white = _glow(np.linspace(0, 1, 256)[:, None])
    return tint * _rgb(colour) * (1 - white) + white


def _packed(red: Array, green: Array, blue: Array) -> Array:
    pixels = np.full(red.shape, 0xFF000000, np.uint32)
    for shift, component in ((16, red), (8, green), (0, blue)):
        pixels |= (component * 255 + 0.5).astype(np.uint32) << shift
    return pixels


@lru_cache(maxsize=64)
def pixel_table(colour: str) -> Array:
    return _packed(*colour_table(colour).T)


def _intensity(values: Array, levels: Levels) -> Array:
    scaled = (values - np.float32(levels[0])) * np.float32(1 / ((levels[1] - levels[0]) or 1e-30))
    return np.clip(scaled, 0, 1, out=scaled)


def coloured(values: Array, levels: Levels, colour: str) -> Array:
    return pixel_table(colour).take((_intensity(values, levels) * 255).astype(np.intp))


def coloured_by_stem(mixture: Array, stems: Sequence[Array], colours: Sequence[str], levels: Levels) -> Array:
    """The mixture's brightness, in the colours of the stems that dominate each pixel."""
    weights = [np.broadcast_to(np.exp(_DOMINANCE * _intensity(stem, levels)), mixture.shape) for stem in stems]
    tint, white = _glow(_intensity(mixture, levels))
    tint *= (1 - white) / sum(weights)
    components = np.einsum("sc,s...->c...", np.array([_rgb(colour) for colour in colours]), np.array(weights))
    return _packed(*np.minimum(components * tint + white, 1))

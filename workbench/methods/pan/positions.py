"""Where each bin of a stereo spectrum lies between the speakers, under the constant-power pan law."""

import numpy as np

from workbench.core.arrays import Array

_TINY = np.float32(1e-35)


def locate(spectrum: Array) -> tuple[Array, Array]:
    """Position and width (frames, bins) from the first two channels of `spectrum` (channels, frames, bins).

    Position runs from −1 (left) to 1 (right). Width is 0 where the channels are in phase or one is silent, and 1 where
    they are equally loud and opposed. Mono and silence lie at the centre, without width.
    """
    left, right = spectrum[0], spectrum[min(1, len(spectrum) - 1)]
    left_size, right_size = np.abs(left), np.abs(right)
    # Dividing first keeps the products in range at any level.
    scale = 1 / (left_size + right_size + _TINY)
    lean = (right_size - left_size) * scale
    opposed = np.square(np.abs(left - right) * scale) - lean * lean
    return np.arctan(lean) * np.float32(4 / np.pi), np.maximum(opposed, 0)


def inside(position: Array, low: float, high: float, softness: float) -> Array:
    """Make a gain that is one between `low` and `high`, and fades over `softness` to each side of both.

    No fade crosses the centre or an end, where most sources sit exactly, so those always go to a stem whole.
    """
    gain = np.ones_like(position)
    for edge, direction in ((low, 1), (high, -1)):
        if edge * direction > -1:
            fade = min(softness, abs(edge), 1 - abs(edge), (high - low) / 2)
            depth = (position - np.float32(edge)) * np.float32(direction)
            gain *= np.clip(0.5 + depth / np.float32(2 * fade), 0, 1) if fade > 1e-6 else depth >= 0
    return gain


def energy_by_position(spectrum: Array, cells: int) -> Array:
    """The energy in each of `cells` equal parts, centred on positions from −1 to 1."""
    position, _ = locate(spectrum)
    energy = np.square(np.abs(spectrum[:2]), dtype=float).sum(axis=0)
    return np.bincount(np.rint((position.ravel() + 1) / 2 * (cells - 1)).astype(int), energy.ravel(), cells)

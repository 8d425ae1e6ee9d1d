"""Runs the built-in drum network. packaging/training makes it, and docs/learned.md holds its model card."""

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.networks import built_in_session

NETWORK_REACH = 56
"""How many frames on each side an output depends on."""
FRAME_MULTIPLE = 4
"""The network halves the frame rate twice, so its input must start and end on multiples of this."""


def drum_odds(features: Array) -> Array:
    """Turn features (kinds, frames, bands) into the log odds (frames, bands) of drums. It releases the GIL."""
    return built_in_session("drums.onnx").run(None, {"features": features[np.newaxis]})[0][0]

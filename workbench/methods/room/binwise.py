"""ICA in each bin alone, which leaves the sources in a different order in every bin."""

import numpy as np

from workbench.core.arrays import Progress
from workbench.methods.room import kernels, steering
from workbench.methods.room.clustering import quick_orders
from workbench.methods.room.demixing import Demixing
from workbench.methods.room.orders import unit_length

_MAX_FASTICA_ITERATIONS = 50
_LEARNING_RATE = 0.1
_VARIANCE_FLOOR = 0.03
_BINS_AT_ONCE = 128
_SKETCH_FRAMES, _SKETCH_ITERATIONS = 128, 10


def fastica_then_gradient(state: Demixing, iterations: int, progress: Progress) -> None:
    """Complex FastICA (Bingham and Hyvärinen 2000) on white outputs, then `iterations` natural-gradient steps."""
    identity, quick = np.eye(state.sources), min(iterations, _MAX_FASTICA_ITERATIONS)
    for iteration in range(quick + iterations):
        progress(iteration / (quick + iterations))
        if iteration < quick:
            left, _, right = np.linalg.svd(kernels.score_moments(state.outputs, False))
            update = left @ right
        else:
            gradient = identity - kernels.score_moments(state.outputs, True)
            # A bin with a few very loud frames can have a gradient large enough to overshoot.
            size = np.linalg.norm(gradient, axis=(1, 2), keepdims=True)
            update = identity + _LEARNING_RATE * gradient / np.maximum(1, size / 3)
        state.transform(update)
        state.record(float(np.square(np.abs(update * (1 - identity))).sum()))


def sparse_ica(state: Demixing, iterations: int, progress: Progress) -> None:
    """ICA with a heavy-tailed source model, which relies on the frames in which a source rests."""
    moved = np.zeros(iterations)
    for first in range(0, len(state.outputs), _BINS_AT_ONCE):
        progress(first / len(state.outputs))
        band = slice(first, first + _BINS_AT_ONCE)
        steering.steer_apart(state.outputs[band], state.matrices[band], _VARIANCE_FLOOR, moved)
    for amount in moved:
        state.record(amount)


def start_from_ica(state: Demixing, bin_hz: float, progress: Progress) -> None:
    """Move white outputs to a rough separation, found in a few of the frames and put in order."""
    sources, stride = state.sources, max(1, state.outputs.shape[3] // _SKETCH_FRAMES)
    sketch = Demixing(state.matrices[:, :sources].copy(), state.outputs[:, :sources, :, ::stride].copy(), sources)
    sparse_ica(sketch, _SKETCH_ITERATIONS, progress)
    sketch.permute(quick_orders(sketch.mixing(), sketch.powers(), bin_hz))
    change = np.tile(np.eye(state.matrices.shape[1], dtype=complex), (len(state.matrices), 1, 1))
    # Rows of unit length keep white outputs at unit power.
    change[:, :sources, :sources] = unit_length(sketch.matrices @ state.mixing())
    state.transform(change)

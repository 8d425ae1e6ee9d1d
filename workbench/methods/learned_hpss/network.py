"""Runs the built-in drum network. packaging/training makes it, and docs/learned.md holds its model card."""

import os
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from workbench.core.arrays import Array

NETWORK_REACH = 56
"""How many frames on each side an output depends on."""
FRAME_MULTIPLE = 4
"""The network halves the frame rate twice, so its input must start and end on multiples of this."""


@cache
def _session() -> Any:
    # The import would otherwise leave a device id and a queue of reports to upload in the user's home folder.
    # The library has no other switch for that: `disable_telemetry_events` can only be called after the import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # Imported on first use, which keeps it off the way to the window.

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The engine spreads segments over its own threads, which may all share the session.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = (files("workbench.resources") / "models" / "drums.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def drum_odds(features: Array) -> Array:
    """Turn features (kinds, frames, bands) into the log odds (frames, bands) of drums. It releases the GIL."""
    return _session().run(None, {"features": features[np.newaxis]})[0][0]

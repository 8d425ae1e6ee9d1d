"""The four small networks that weigh the evidence. packaging/training/follow makes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np

from workbench.core.arrays import Array

NetworkName = Literal["pitches", "first_round", "second_round", "filter"]
LAYERS = 3
_UNBOUNDED = -1e30
_MAX_PRODUCTS = 2**18
"""OpenBLAS spreads any larger multiplication over threads of its own, which then spin against the engine's."""


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Dense layers with rectifiers between them. Each layer is (outputs, inputs + 1), with its biases last."""

    layers: Sequence[Array]

    def __call__(self, features: Array) -> Array:
        """Turn features (kinds, ...) into outputs (kinds, ...)."""
        from workbench.methods.follow.kernels import activate

        values = features.reshape(len(features), -1)
        for layer in self.layers:
            values = product(np.ascontiguousarray(layer[:, :-1]), values)
            activate(values, layer[:, -1], _UNBOUNDED if layer is self.layers[-1] else 0.0)
        return values.reshape(len(values), *features.shape[1:])


def product(weights: Array, values: Array) -> Array:
    """Compute `weights @ values` in runs of columns that are small enough to stay on the calling thread."""
    # A single row is multiplied by another routine, whose limit is far lower.
    width = max(_MAX_PRODUCTS // weights.size // (1 if len(weights) > 1 else 32), 1)
    whole = values.shape[1] // width * width
    result = np.empty((len(weights), values.shape[1]), np.float32)
    inputs, outputs = (part[:, :whole].reshape(len(part), -1, width).swapaxes(0, 1) for part in (values, result))
    np.matmul(weights, inputs, out=outputs)
    result[:, whole:] = weights @ values[:, whole:]
    return result


@cache
def built_in(name: NetworkName) -> Perceptron:
    with (files("workbench.resources") / "models" / "follow.npz").open("rb") as file, np.load(file) as arrays:
        return Perceptron([arrays[f"{name}_{layer}"] for layer in range(LAYERS)])


def stacked(features: Sequence[Array | float], shape: tuple[int, ...]) -> Array:
    """Broadcast each feature to the shape, and stack them as float32 (kinds, *shape)."""
    stack = np.empty((len(features), *shape), np.float32)
    for row, feature in zip(stack, features, strict=True):
        row[...] = feature
    return stack

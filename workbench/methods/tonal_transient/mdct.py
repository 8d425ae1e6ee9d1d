"""The orthonormal MDCT with a sine window, and the MDST that goes with it.

With hop M, c(k) = √(2/M) Σ x(n) sin(π(n + ½) / 2M) cos(π(n + ½ + M/2)(k + ½) / M), for n < 2M and k < M.
"""

from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array


@lru_cache(maxsize=16)
def _window(hop: int) -> Array:
    return np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)


def _quarters(audio: Array, hop: int) -> list[Array]:
    """The four quarters of each windowed frame."""
    pieces, shape, half = audio.reshape(*audio.shape[:-1], -1, hop), _window(hop), hop // 2
    early, late = pieces[..., :-1, :] * shape[:hop], pieces[..., 1:, :] * shape[hop:]
    return [early[..., :half], early[..., half:], late[..., :half], late[..., half:]]


def mdct(audio: Array, hop: int) -> Array:
    """(..., n × hop) to (..., n − 1, hop). Frame t covers samples t × hop to (t + 2) × hop. The hop must be even."""
    from scipy.fft import dct

    a, b, c, d = _quarters(audio, hop)
    return dct(np.concatenate([-c[..., ::-1] - d, a - b[..., ::-1]], axis=-1), 4, norm="ortho", overwrite_x=True)


def mdst(audio: Array, hop: int) -> Array:
    """Like `mdct`, with a sine for the cosine. The sum of both squares does not flicker with a partial's phase."""
    from scipy.fft import dst

    a, b, c, d = _quarters(audio, hop)
    return dst(np.concatenate([c[..., ::-1] - d, a + b[..., ::-1]], axis=-1), 4, norm="ortho", overwrite_x=True)


def inverse_mdct(coefficients: Array) -> Array:
    """(..., n − 1, hop) to (..., n × hop). The first and last hop of samples lack a frame and so are not restored."""
    from scipy.fft import dct

    *leading, frames, hop = coefficients.shape
    folded, shape = dct(coefficients, 4, norm="ortho"), _window(hop)
    late, early = folded[..., : hop // 2], folded[..., hop // 2 :]
    audio = np.zeros((*leading, frames + 1, hop), folded.dtype)
    np.multiply(np.concatenate([early, -early[..., ::-1]], axis=-1), shape[:hop], out=audio[..., :-1, :])
    audio[..., 1:, :] -= np.concatenate([late[..., ::-1], late], axis=-1) * shape[hop:]
    return audio.reshape(*leading, -1)

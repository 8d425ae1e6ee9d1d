"""The two orthonormal bases of the hybrid model, and the transientness index, which compares them.

The MDCT has a sine window. With hop M, for n < 2M and k < M,

    c(k) = √(2/M) Σₙ x(n) sin(π(n + ½) / 2M) cos(π(n + ½ + M/2)(k + ½) / M).

The wavelet transform is periodised, and arranged as trees. A tree of depth J holds the 2^J coefficients of 2^J samples.
Node 0 is the scaling coefficient, node 1 the coarsest wavelet, and the parent of node i is node i // 2.
"""

from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array, Audio

WAVELETS = {
    "haar": "Haar",
    "db4": "Daubechies 4",
    "sym4": "Symlet 4",
    "sym8": "Symlet 8",
    "coif2": "Coiflet 2",
}
_TAPS = {"haar": 2, "db4": 8, "sym4": 8, "sym8": 16, "coif2": 12}

# Longer wavelets fit a lone sine too well: 440 Hz scores 0.18 with db4.
_INDEX_WAVELET = "db2"
_TREES_PER_FRAME = 8
# Without a floor, the empty band above a lossy encoder's cutoff would outweigh the sound.
_FLOOR = np.float32(1e-7)
_SILENT = 1e-15


@lru_cache(maxsize=16)
def _window(hop: int) -> Array:
    return np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)


def _quarters(audio: Array, hop: int) -> list[Array]:
    """The four quarters of each windowed frame."""
    pieces = audio.reshape(*audio.shape[:-1], -1, hop)
    early = pieces[..., :-1, :] * _window(hop)[:hop]
    late = pieces[..., 1:, :] * _window(hop)[hop:]
    half = hop // 2
    return [early[..., :half], early[..., half:], late[..., :half], late[..., half:]]


def mdct(audio: Array, hop: int) -> Array:
    """Transform (..., n × hop) to (..., n − 1, hop), for an even hop. Frame t begins at sample t × hop."""
    from scipy.fft import dct

    a, b, c, d = _quarters(audio, hop)
    return dct(np.concatenate([-c[..., ::-1] - d, a - b[..., ::-1]], axis=-1), 4, norm="ortho", overwrite_x=True)


def mdst(audio: Array, hop: int) -> Array:
    """Like `mdct`, with a sine for the cosine. The sum of both squares does not flicker with a partial's phase."""
    from scipy.fft import dst

    a, b, c, d = _quarters(audio, hop)
    return dst(np.concatenate([c[..., ::-1] - d, a + b[..., ::-1]], axis=-1), 4, norm="ortho", overwrite_x=True)


def inverse_mdct(coefficients: Array) -> Array:
    """Turn (..., n − 1, hop) into (..., n × hop). The first and last hop lack a frame, and so are not restored."""
    from scipy.fft import dct

    *leading, frames, hop = coefficients.shape
    window = _window(hop)
    folded = dct(coefficients, 4, norm="ortho")
    late, early = folded[..., : hop // 2], folded[..., hop // 2 :]
    audio = np.zeros((*leading, frames + 1, hop), folded.dtype)
    np.multiply(np.concatenate([early, -early[..., ::-1]], axis=-1), window[:hop], out=audio[..., :-1, :])
    audio[..., 1:, :] -= np.concatenate([late[..., ::-1], late], axis=-1) * window[hop:]
    return audio.reshape(*leading, -1)


def wavelet_reach(wavelet: str, depth: int) -> int:
    """How many samples beyond its tree a coefficient sees, on each side."""
    return (_TAPS[wavelet] // 2 - 1) << depth


def scale_of_nodes(depth: int) -> Array:
    """For each node: 0 for the scaling coefficient, then 1 (coarsest) to `depth` (finest)."""
    return np.repeat(np.arange(depth + 1), [1, *(2 ** np.arange(depth))])


def nodes_of_scales(depth: int) -> list[slice]:
    return [slice(2**scale // 2, 2**scale) for scale in range(depth + 1)]


def to_trees(audio: Array, wavelet: str, depth: int) -> Array:
    """Transform audio (channels, trees × 2^depth) to coefficients (channels, 2^depth, trees)."""
    from pywt import dwt

    channels, count = len(audio), audio.shape[1] >> depth
    trees = np.empty((channels, 2**depth, count), audio.dtype)
    for nodes in nodes_of_scales(depth)[:0:-1]:
        audio, detail = dwt(audio, wavelet, "periodization")
        trees[:, nodes] = detail.reshape(channels, count, -1).transpose(0, 2, 1)
    trees[:, 0] = audio
    return trees


def from_trees(trees: Array, wavelet: str) -> Array:
    """Invert `to_trees`."""
    from pywt import idwt

    audio = trees[:, 0]
    for nodes in nodes_of_scales(trees.shape[1].bit_length() - 1)[1:]:
        audio = idwt(audio, trees[:, nodes].transpose(0, 2, 1).reshape(len(trees), -1), wavelet, "periodization")
    return audio


def transientness(audio: Audio, frame: int) -> tuple[Array, Array]:
    """Compute the index (NaN in silence) and the relative power of the frames centred on `frame`, 2 × `frame`, …

    The geometric mean N of a frame's squared coefficients is small in a basis that suits it. A transient spreads out in
    the cosine basis, so the index is N_cosine / (N_cosine + N_wavelet): 1 for a click, ½ for white noise, 0 for a note.
    `audio` is (channels, n × frame), with `frame` a power of two from 16 up. Both results have n − 1 values.

    S. Molla and B. Torrésani, "Determining local transientness of audio signals", IEEE Signal Processing Letters 11(7),
    2004, has the idea. The formula was not checked against that paper.
    """
    audio = audio / max(np.abs(audio).max(), np.float32(1e-37))
    cosine = np.square(mdct(audio, frame)).mean(axis=0)
    trees = np.square(to_trees(audio, _INDEX_WAVELET, (frame // _TREES_PER_FRAME).bit_length() - 1)).mean(axis=0)
    wavelet = trees.T[_TREES_PER_FRAME // 2 : -_TREES_PER_FRAME // 2].reshape(-1, frame)
    power = cosine.mean(axis=1)
    floor = _FLOOR * np.maximum(power, _SILENT)[:, None]
    in_cosines, in_wavelets = (np.exp(np.log(squares + floor).mean(axis=1)) for squares in (cosine, wavelet))
    return np.where(power > _SILENT, in_cosines / (in_cosines + in_wavelets), np.nan), power

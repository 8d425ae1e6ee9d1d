"""The transientness index of Molla and Torrésani (2004).

The geometric mean N of a frame's squared coefficients is small in a basis that suits it. A transient spreads out in
the cosine basis, so the index is N_cosine / (N_cosine + N_wavelet): 1 for a click, ½ for white noise, 0 for a note.
"""

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.methods.tonal_transient.mdct import mdct
from workbench.methods.tonal_transient.wavelets import to_trees

# Longer wavelets fit a lone sine too well: 440 Hz scores 0.18 with db4.
_WAVELET = "db2"
_TREES_PER_FRAME = 8
# Without a floor, the empty band above a lossy encoder's cutoff would outweigh the sound.
_FLOOR = np.float32(1e-7)
_SILENT = 1e-15


def transientness(audio: Audio, frame: int) -> tuple[Array, Array]:
    """The index (NaN in silence) and the relative power of frames centred on samples `frame`, 2 × `frame`, …

    `audio` is (channels, n × frame), with `frame` a power of two from 16 up. Both results have n − 1 values.
    """
    audio = audio / max(np.abs(audio).max(), np.float32(1e-37))
    cosine = np.square(mdct(audio, frame)).mean(axis=0)
    trees = np.square(to_trees(audio, _WAVELET, (frame // _TREES_PER_FRAME).bit_length() - 1)).mean(axis=0)
    wavelet = trees.T[_TREES_PER_FRAME // 2 : -_TREES_PER_FRAME // 2].reshape(-1, frame)
    power = cosine.mean(axis=1)
    floor = _FLOOR * np.maximum(power, _SILENT)[:, None]
    in_cosines, in_wavelets = (np.exp(np.log(squares + floor).mean(axis=1)) for squares in (cosine, wavelet))
    return np.where(power > _SILENT, in_cosines / (in_cosines + in_wavelets), np.nan), power

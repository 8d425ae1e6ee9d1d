"""The impulse responses of the virtual room, which is a box.

Early reflections come from pyroomacoustics' image sources. Their number grows with the cube of time, so the late
reverberation is noise instead, with the level, decay and coherence between microphones of a diffuse field.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.room.directions import SPEED_OF_SOUND

_EARLY_S = 0.08
_CROSSFADE_S = 0.01
_DECAY = 6 * np.log(10)
"""The energy falls as exp(−this × t / reverberation time)."""
_CARDIOID_POWER = 1 / 3
_MAX_SURPLUS = 4


def box_responses(
    size: Array, reverberation_s: float, source: Array, microphones: Array, cardioid: bool, rate: int, seed: int
) -> Array:
    """Responses (microphones, taps) for positions in metres: a source (3,) and microphones (microphones, 3).

    A cardioid source faces the microphones. The number of taps does not depend on the positions.
    """
    early_s = float(np.linalg.norm(source - microphones.mean(axis=0))) / SPEED_OF_SOUND + _EARLY_S
    seconds = np.arange(round((np.linalg.norm(size) / SPEED_OF_SOUND + _EARLY_S + reverberation_s) * rate)) / rate
    responses = np.zeros((len(microphones), len(seconds)))
    early = _image_responses(size, reverberation_s, source, microphones, cardioid, rate, early_s)
    for row, response in zip(responses, early, strict=True):
        row[: len(response)] = response[: len(row)]
    if not reverberation_s:
        return responses
    # Image sources fill space at one per room volume, and each arrives with an energy of 1/r².
    power = 4 * np.pi * SPEED_OF_SOUND / (size.prod() * rate) * (_CARDIOID_POWER if cardioid else 1)
    envelope = np.sqrt(power * np.exp(-_DECAY * seconds / reverberation_s))
    # Reflections in a box die away more slowly than a diffuse field, so the noise takes over at their level.
    before = (seconds > early_s - _EARLY_S / 2) & (seconds < early_s)
    surplus = np.mean(np.square(responses[:, before]) / (np.square(envelope[before]) + 1e-300))
    envelope *= np.sqrt(np.clip(surplus, 1, _MAX_SURPLUS))
    lateness = np.clip((seconds - early_s) / _CROSSFADE_S + 1, 0, 1)
    noise = _diffuse_noise(microphones, len(seconds), rate, seed)
    return np.sqrt(1 - lateness) * responses + np.sqrt(lateness) * envelope * noise


def _image_responses(
    size: Array, reverberation_s: float, source: Array, microphones: Array, cardioid: bool, rate: int, until_s: float
) -> list[Array]:
    import pyroomacoustics as pra  # type: ignore[import-untyped, unused-ignore]

    absorption, order = 1.0, 0
    if reverberation_s:
        # Eyring's formula, which unlike Sabine's has an answer however dry the room.
        mean_free_path = 2 / (1 / size).sum()
        absorption = float(1 - np.exp(-_DECAY * mean_free_path / (SPEED_OF_SOUND * reverberation_s)))
        order = int(until_s * SPEED_OF_SOUND * np.linalg.norm(1 / size)) + 3
    room = pra.ShoeBox(size, fs=rate, materials=pra.Material(absorption), max_order=order)
    facing = microphones.mean(axis=0) - source
    room.add_source(
        source, directivity=pra.directivities.Cardioid(facing / np.linalg.norm(facing)) if cardioid else None
    )
    room.add_microphone_array(microphones.T)
    room.compute_rir()
    return [row[0] for row in room.rir]


def _diffuse_noise(microphones: Array, length: int, rate: int, seed: int) -> Array:
    """White noise (microphones, length) of unit power, with the coherence sinc(2fd/c) at distance d."""
    from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

    size = next_fast_len(length, real=True)
    distances = np.linalg.norm(microphones[:, None] - microphones, axis=2)
    values, vectors = np.linalg.eigh(np.sinc(2 * rfftfreq(size, 1 / rate)[:, None, None] * distances / SPEED_OF_SOUND))
    roots = vectors * np.sqrt(np.maximum(values, 0))[:, None] @ vectors.swapaxes(1, 2)
    spectra = rfft(np.random.default_rng(seed).standard_normal((len(microphones), size)))
    return irfft(np.einsum("fmn,nf->mf", roots, spectra), size)[:, :length]

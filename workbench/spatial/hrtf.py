"""A measured set of head-related impulse responses: its interpolation to any direction, and its preparation.

A set is prepared once: its stored delays are applied, it is resampled, and it is diffuse-field equalised.
Responses are shaped (measurements, 2 ears, taps).
"""

import math
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.convolution import delay_phases, fast_size, rising_half_cosine, spectrum
from workbench.spatial.sphere import Mesh, even_directions

# The share of a response's energy that has arrived at its onset.
_ONSET_ENERGY = 0.1
# This much padding lets responses shift against each other without wrapping round.
_SHIFT_S = 0.001
_TIME_CUE_HZ = 1500
_MAX_TIME_CUE_S = 0.0011

_SINC_ZEROS = 24
_EQUALISER_S = 0.006
_FADE_S = 0.002
_NEGLIGIBLE_ENERGY = 1e-3
_SMOOTHING_OCTAVES = 1 / 3
_MAX_BOOST_DB = {500: 30, 2000: 18}
_TRUSTED_HZ = (300, 10_000)
# Measuring loudspeakers have no bass. A head is too small to change it, so below here it is taken to be flat.
_BASS_HZ = (120, 300)


@dataclass(frozen=True, eq=False)
class Head:
    """One listener's HRTF set, ready to give the two ears' responses for any direction."""

    rate: int
    taps: int
    mesh: Mesh
    aligned: Array
    """Spectra with the onset delay taken out, shaped (measurements, 2, bins)."""
    onsets: Array
    """In samples, shaped (measurements, 2)."""

    @classmethod
    def of(cls, responses: Array, mesh: Mesh, rate: int) -> "Head":
        taps, onsets = responses.shape[-1], find_onsets(responses)
        size = fast_size(taps + round(_SHIFT_S * rate))
        return cls(rate, taps, mesh, spectrum(responses, size) * delay_phases(-onsets, size), onsets)

    @property
    def size(self) -> int:
        return 2 * (self.aligned.shape[-1] - 1)

    def responses(self, directions: Array, align: bool = True, shading: Array | None = None) -> Array:
        """Interpolate responses (directions, 2, taps). A measured direction comes back as it was measured.

        Responses that arrive at different times add up to a comb filter. So they are blended with their onsets
        aligned, given the blend of their magnitudes, and delayed by the blend of their onsets.
        Without `align` it is the plain weighted sum that Niwa et al. use. `shading` multiplies the spectra.
        """
        corners, weights = self.mesh.locate(directions)
        parts, onsets = self.aligned[corners], self.onsets[corners]
        parts *= weights.astype(np.float32)[..., None, None]
        if align:
            blend = parts.sum(axis=1)
            blend *= np.abs(parts).sum(axis=1) / np.maximum(np.abs(blend), np.float32(1e-20))
            blend *= delay_phases(np.einsum("nc,nce->ne", weights, onsets), self.size)
        else:
            blend = (parts * delay_phases(onsets, self.size)).sum(axis=1)
        return np.fft.irfft(blend if shading is None else blend * shading, self.size)[..., : self.taps]


def find_onsets(responses: Array) -> Array:
    """When each response arrives, in fractional samples.

    It is found from the cumulative energy, which does not jump between neighbouring peaks as a threshold would.
    """
    power = np.square(responses)
    arrived = power.cumsum(axis=-1)
    wanted = _ONSET_ENERGY * arrived[..., -1:]
    index = (arrived >= wanted).argmax(axis=-1, keepdims=True)
    excess = np.take_along_axis(arrived, index, -1) - wanted
    return (index + 1 - _ONSET_ENERGY - excess / np.maximum(np.take_along_axis(power, index, -1), 1e-30))[..., 0]


def ear_differences(pair: Array, rate: int) -> tuple[float, float]:
    """The interaural differences: the left ear's lead in seconds below 1.5 kHz, and its excess level in dB."""
    size = fast_size(4 * pair.shape[1])
    left, right = spectrum(pair, size)
    hertz = np.fft.rfftfreq(size, 1 / rate)
    low = hertz <= _TIME_CUE_HZ
    lags = np.linspace(-_MAX_TIME_CUE_S, _MAX_TIME_CUE_S, 441)
    correlation = (np.exp(2j * np.pi * np.outer(lags, hertz[low])) @ (right * left.conj())[low]).real
    energy = np.square(pair, dtype=float).sum(axis=1) + 1e-30
    return float(lags[correlation.argmax()]), float(10 * np.log10(energy[0] / energy[1]))


def resampled(responses: Array, old_rate: float, rate: int) -> Array:
    """Resample by a Blackman-windowed sinc, scaled so that the frequency responses stay the same."""
    if old_rate == rate:
        return responses
    taps, band = responses.shape[-1], min(1.0, rate / old_rate)
    times = np.arange(math.ceil(taps * rate / old_rate)) * old_rate / rate
    pieces = []
    for piece in np.array_split(times, -(-len(times) // 256)):
        first = max(0, math.floor(piece[0] - _SINC_ZEROS / band))
        last = min(taps, math.ceil(piece[-1] + _SINC_ZEROS / band) + 1)
        offsets = band * (np.arange(first, last)[:, None] - piece)
        angles = np.pi * np.clip(offsets / _SINC_ZEROS, -1, 1)
        kernel = np.sinc(offsets) * (0.42 + 0.5 * np.cos(angles) + 0.08 * np.cos(2 * angles)) * band * old_rate / rate
        pieces.append(responses.reshape(-1, taps)[:, first:last] @ kernel.astype(np.float32))
    return np.concatenate(pieces, axis=1).reshape(*responses.shape[:-1], -1)


def delayed(responses: Array, delays: Array) -> Array:
    """Delay each response by its own number of samples, which may be fractional."""
    if not delays.any():
        return responses
    taps = responses.shape[-1] + math.ceil(delays.max())
    size = fast_size(taps + _SINC_ZEROS)
    return np.fft.irfft(spectrum(responses, size) * delay_phases(delays, size), size)[..., :taps]


def equalised(responses: Array, mesh: Mesh, rate: int) -> Array:
    """Diffuse-field equalisation: make the mean power over all directions one at every frequency."""
    size = fast_size(2 * (responses.shape[-1] + round((_EQUALISER_S + _FADE_S) * rate)))
    spectra = spectrum(responses, size)
    hertz = np.fft.rfftfreq(size, 1 / rate)
    corners, weights = mesh.locate(even_directions(1000))
    areas = np.bincount(corners.ravel(), weights.ravel(), len(responses)) / len(corners)
    power = _smoothed(areas @ np.square(np.abs(spectra)).mean(axis=1))
    gain_db = -10 * np.log10(np.maximum(power, 1e-12 * power.max() + 1e-300))
    typical_db = np.median(np.interp(np.geomspace(*_TRUSTED_HZ), hertz, gain_db))
    max_db = typical_db + np.interp(hertz, list(_MAX_BOOST_DB), list(_MAX_BOOST_DB.values()))
    spectra *= _minimum_phase(np.minimum(gain_db, max_db))
    onsets = find_onsets(np.fft.irfft(spectra, size))
    _restore_bass(spectra, hertz, onsets)
    return _trimmed(np.fft.irfft(spectra, size)[..., : size // 2], onsets.max() + _EQUALISER_S * rate, rate)


def _trimmed(responses: Array, shortest: float, rate: int) -> Array:
    """Fade out once all but a thousandth of the energy has passed. Every tap costs time in the audio process."""
    energy = np.square(responses).sum(axis=(0, 1)).cumsum()
    kept = max(shortest, int(np.searchsorted(energy, (1 - _NEGLIGIBLE_ENERGY) * energy[-1])))
    taps = min(len(energy), math.ceil(kept + _FADE_S * rate))
    return responses[..., :taps] * rising_half_cosine(np.arange(taps, 0, -1) / (_FADE_S * rate))


def _smoothed(power: Array) -> Array:
    """Average a power spectrum over a third of an octave around each bin."""
    bins, sums = np.arange(len(power)), np.concatenate([[0], power.cumsum()])
    first = np.rint(bins * 2 ** (-_SMOOTHING_OCTAVES / 2)).astype(int)
    last = np.minimum(np.rint(bins * 2 ** (_SMOOTHING_OCTAVES / 2)).astype(int) + 1, len(power))
    return (sums[last] - sums[first]) / (last - first)


def _minimum_phase(gain_db: Array) -> Array:
    """The minimum-phase spectrum with these gains, found by folding the cepstrum."""
    cepstrum = np.fft.irfft(gain_db * np.log(10) / 20)
    half = len(cepstrum) // 2
    cepstrum[1:half] *= 2
    cepstrum[half + 1 :] = 0
    return np.exp(np.fft.rfft(cepstrum)).astype(np.complex64)


def _restore_bass(spectra: Array, hertz: Array, onsets: Array) -> None:
    """Replace the bass, in place, by a pure delay that meets each response's phase at the top of the bass."""
    top = int(np.searchsorted(hertz, _BASS_HZ[1]))
    if top == len(hertz):
        return
    radians_per_sample = np.pi * np.arange(top + 1) / (len(hertz) - 1)
    at_top = spectra[..., top] * np.exp(1j * radians_per_sample[top] * onsets)
    polarity = 1 if at_top.real.mean() >= 0 else -1
    delays = onsets - np.angle(polarity * at_top) / radians_per_sample[top]
    flat = polarity * np.exp(-1j * radians_per_sample[:top] * delays[..., None])
    measured = rising_half_cosine((hertz[:top] - _BASS_HZ[0]) / (_BASS_HZ[1] - _BASS_HZ[0]))
    spectra[..., :top] = flat + measured * (spectra[..., :top] - flat)

"""A measured set of head-related responses, ready to give the two ears' responses for any direction."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.convolution import delay_phases, fast_size, spectrum
from workbench.spatial.sphere import Mesh

# The share of a response's energy that has arrived at its onset.
_ONSET_ENERGY = 0.1
# Room for responses to shift against each other without wrapping round.
_SHIFT_S = 0.001
_TIME_CUE_HZ = 1500
_LARGEST_TIME_CUE_S = 0.0011


@dataclass(frozen=True, eq=False)
class Head:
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
        """Shaped (directions, 2, taps). A measured direction comes back as it was measured.

        Responses that arrive at different times add up to a comb filter. So they are blended with their onsets
        aligned, given the blend of their magnitudes, and delayed by the blend of their onsets.
        Without `align` it is the plain weighted sum that Niwa et al. use. `shading` multiplies the spectra.
        """
        corners, weights = self.mesh.locate(directions)
        size, parts, onsets = self.size, self.aligned[corners], self.onsets[corners]
        parts *= weights.astype(np.float32)[..., None, None]
        if align:
            blend = parts.sum(axis=1)
            blend *= np.abs(parts).sum(axis=1) / np.maximum(np.abs(blend), np.float32(1e-20))
            blend *= delay_phases(np.einsum("nc,nce->ne", weights, onsets), size)
        else:
            blend = (parts * delay_phases(onsets, size)).sum(axis=1)
        return np.fft.irfft(blend if shading is None else blend * shading, size)[..., : self.taps]


def find_onsets(responses: Array) -> Array:
    """In fractional samples. Unlike a threshold on the waveform, energy does not jump between neighbouring peaks."""
    power = np.square(responses)
    arrived = power.cumsum(axis=-1)
    wanted = _ONSET_ENERGY * arrived[..., -1:]
    index = (arrived >= wanted).argmax(axis=-1, keepdims=True)
    excess = np.take_along_axis(arrived, index, -1) - wanted
    return (index + 1 - _ONSET_ENERGY - excess / np.maximum(np.take_along_axis(power, index, -1), 1e-30))[..., 0]


def ear_differences(pair: Array, rate: int) -> tuple[float, float]:
    """By how many seconds the left ear leads, below 1.5 kHz where hearing uses it, and by how many dB it is louder."""
    size = fast_size(4 * pair.shape[1])
    left, right = spectrum(pair, size)
    hertz = np.fft.rfftfreq(size, 1 / rate)
    low = hertz <= _TIME_CUE_HZ
    lags = np.linspace(-_LARGEST_TIME_CUE_S, _LARGEST_TIME_CUE_S, 441)
    correlation = (np.exp(2j * np.pi * np.outer(lags, hertz[low])) @ (right * left.conj())[low]).real
    energy = np.square(pair, dtype=float).sum(axis=1) + 1e-30
    return float(lags[correlation.argmax()]), float(10 * np.log10(energy[0] / energy[1]))

"""The compiled loops that take partials out of audio and put them back. Import this on first use.

`phases` holds the fundamental's phase at knots that lie `hop` samples apart, and runs straight between them. Each
partial's oscillator is the previous one's times the fundamental's, which spares all but one sine and cosine.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.kernels import summing_kernel


@summing_kernel
def demodulated(samples: Array, phases: Array, hop: int, partials: int) -> Array:
    """Measure the complex amplitudes (knots, partials) under a triangular window around each knot."""
    amplitudes = np.zeros((len(phases), partials), np.complex128)
    ramp = (np.arange(hop) / hop).astype(np.float32)
    for knot in range(len(phases) - 1):
        cosines, sines = _oscillator(phases[knot], phases[knot + 1] - phases[knot], 0.0, 1 / hop, hop)
        real, imaginary = samples[knot * hop : (knot + 1) * hop].copy(), np.zeros(hop, np.float32)
        for partial in range(partials):
            all_real = all_imaginary = late_real = late_imaginary = np.float32(0)
            for n in range(hop):
                x = real[n] * cosines[n] + imaginary[n] * sines[n]
                y = imaginary[n] * cosines[n] - real[n] * sines[n]
                real[n], imaginary[n] = x, y
                all_real += x
                all_imaginary += y
                late_real += x * ramp[n]
                late_imaginary += y * ramp[n]
            amplitudes[knot, partial] += complex(all_real - late_real, all_imaginary - late_imaginary)
            amplitudes[knot + 1, partial] += complex(late_real, late_imaginary)
    return amplitudes * (2 / hop)


@summing_kernel
def synthesised(amplitudes: Array, phases: Array, hop: float, start: int, stop: int) -> Array:
    """Add up the partials over these samples, counted from the first knot. `amplitudes` is complex64."""
    samples = np.zeros(stop - start, np.float32)
    for knot in range(int(start / hop), min(int(stop / hop) + 1, len(phases) - 1)):
        first, last = int(np.ceil(knot * hop)), int(np.ceil((knot + 1) * hop))
        size, lead = last - first, first / hop - knot
        cosines, sines = _oscillator(phases[knot], phases[knot + 1] - phases[knot], lead, 1 / hop, size)
        ramp = (lead + np.arange(size) / hop).astype(np.float32)
        real, imaginary = np.zeros(size, np.float32), np.zeros(size, np.float32)
        # This is Horner's scheme, from the highest partial down.
        for partial in range(amplitudes.shape[1] - 1, -1, -1):
            here = amplitudes[knot, partial]
            change = amplitudes[knot + 1, partial] - here
            for n in range(size):
                x, y = real[n] + here.real + ramp[n] * change.real, imaginary[n] + here.imag + ramp[n] * change.imag
                real[n], imaginary[n] = x * cosines[n] - y * sines[n], x * sines[n] + y * cosines[n]
        for n in range(max(first, start), min(last, stop)):
            samples[n - start] = real[n - first]
    return samples


@summing_kernel
def _oscillator(phase: float, advance: float, lead: float, step: float, size: int) -> tuple[Array, Array]:
    """The cosine and sine of phase + advance × (lead + n × step)."""
    cosines, sines = np.empty(size, np.float32), np.empty(size, np.float32)
    value, turn = np.exp(1j * (phase + advance * lead)), np.exp(1j * advance * step)
    for n in range(size):
        cosines[n], sines[n] = value.real, value.imag
        value *= turn
    return cosines, sines

"""The STFT of a whole array and its inverse, in librosa's layout: (..., bins, frames), frame t at sample t × hop."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.dsp.stft import Stft
from workbench.engine.signals import Signal
from workbench.spectrograms.settings import Spectrogram

_SETTINGS = ("window", "window_length", "hop", "padding")


def stft_with(settings: Mapping[str, Any]) -> Stft:
    """The settings have the ranges and defaults that they have for a spectrogram."""
    for name in settings:
        if name not in _SETTINGS:
            raise WorkbenchError(f"there is no parameter {name!r}; there are: {', '.join(_SETTINGS)}")
    return Spectrogram().changed(settings).stft


def whole_spectrum(signal: Signal, stft: Stft) -> Array:
    frames = range(signal.length // stft.hop + 1)
    start, stop = stft.samples_under(frames)
    return stft.forward(signal.read(start, stop), start, frames).swapaxes(-1, -2)


def whole_audio(spectrum: Array, length: int, stft: Stft) -> Audio:
    """Return the audio of this length whose STFT is closest to the spectrum, by least squares."""
    stft.require_inverse()
    if not isinstance(length, int | np.integer) or length < 1:
        raise WorkbenchError(f"the length must be a positive whole number of samples, not {length!r:.60}")
    shape = (stft.bins, length // stft.hop + 1)
    if spectrum.shape[-2:] != shape:
        raise WorkbenchError(
            f"with these settings, {length} samples have {shape} bins and frames, not {spectrum.shape}"
        )
    # `Stft.inverse` also takes the frames that reach in from beyond the ends. They are missing here, which fades the
    # ends. The same inverse of a constant signal measures that fade, so that it can be divided out.
    constant = np.fft.rfft(stft.analysis_window, stft.length * stft.padding)
    fade = _inverse_of_inner_frames(np.broadcast_to(constant[:, None], shape), length, stft)
    audio = _inverse_of_inner_frames(spectrum, length, stft)
    return np.divide(audio, fade, out=np.zeros_like(audio), where=fade > 0)


def _inverse_of_inner_frames(spectrum: Array, length: int, stft: Stft) -> Audio:
    frames = stft.frames_touching(0, length)
    inner = spectrum.swapaxes(-1, -2)[..., : frames.stop, :]
    padded = np.zeros((*inner.shape[:-2], len(frames), stft.bins), np.complex64)
    padded[..., -frames.start : -frames.start + inner.shape[-2], :] = inner
    return stft.inverse(padded, 0, length)

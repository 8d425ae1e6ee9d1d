"""Turns a segment of audio into the tensor that a card describes, and the model's answer back into audio.

With C channels and S stems:

    waveform               (1, C, samples)          →  (1, S, C, samples)
    spectrogram, mdx-net   (1, 2C, bins, frames)    →  (1, S, 2C, bins, frames)
    magnitude, mask        (1, C, bins, frames)     →  (1, S, C, bins, frames)

The 2C planes are each channel's real part and then its imaginary part. The answer may have its leading axes merged,
as in (1, S × C, samples). Spectrograms are those of `torch.stft`: centred, with the ends reflected.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.methods.large_models.card import ModelCard

Network = Callable[[Array], Sequence[Array]]
"""Takes the model's one input, and gives its outputs: one with all stems, or one for each."""


def separate_segment(card: ModelCard, network: Network, audio: Audio) -> Array:
    """Split `card.samples` of audio that is not silent into `card.all_stems`, shaped (stems, channels, samples)."""
    level = float(audio.std(dtype=np.float64)) if card.standardize else 1.0
    if card.layout == "waveform":
        stems = _stems_from(card, network, audio / level)
    else:
        stems = _through_spectrogram(card, network, audio / level)
    stems = stems * (card.gain * level)
    if len(stems) < len(card.all_stems):
        return np.concatenate([stems, [audio - stems.sum(axis=0)]])
    return stems


def _through_spectrogram(card: ModelCard, network: Network, audio: Audio) -> Array:
    stft, half = card.stft, card.fft_size // 2
    scale = 1 / math.sqrt(card.fft_size) if card.normalized else 1.0
    reflected = np.pad(audio, ((0, 0), (half, half)), "reflect")
    spectrum = scale * stft.forward(reflected, -half, range(card.frames)).swapaxes(1, 2)[:, : card.bins or None]
    spectrum[:, : card.muted_bins] = 0
    channels, bins, frames = spectrum.shape

    if card.layout in ("magnitude", "mask"):
        carrier = spectrum if card.layout == "mask" else np.exp(1j * np.angle(spectrum))
        spectra = (stem * carrier for stem in _stems_from(card, network, np.abs(spectrum)))
    else:
        planes = np.stack([spectrum.real, spectrum.imag], axis=1).reshape(2 * channels, bins, frames)
        spectra = (stem[0::2] + 1j * stem[1::2] for stem in _stems_from(card, network, planes))

    # The frames that are centred beyond the ends stay silent. They reach only into the context, which is cut off.
    touching = stft.frames_touching(0, card.samples)
    padding = ((0, 0), (-touching.start, touching.stop - frames), (0, stft.bins - bins))
    return np.stack([stft.inverse(np.pad(stem.swapaxes(1, 2), padding), 0, card.samples) for stem in spectra]) / scale


def _stems_from(card: ModelCard, network: Network, tensor: Array) -> Array:
    """Run the model, and give its answer as one array like `tensor` for each stem."""
    outputs = network(np.ascontiguousarray(tensor[np.newaxis], np.float32))
    for output in outputs:
        if output.shape[1 - tensor.ndim :] != tensor.shape[1:] or output.size % tensor.size:
            wanted = ", ".join(map(str, tensor.shape))
            raise WorkbenchError(f"the model gives {list(output.shape)}, where its card calls for [1, stems, {wanted}]")
    stems = np.concatenate([output.reshape(-1, *tensor.shape) for output in outputs], dtype=np.float32)
    if len(stems) not in (len(card.stems), len(card.all_stems) - 1):
        raise WorkbenchError(f"the model gives {len(stems)} stem(s), but its card names {len(card.stems)}")
    if not np.isfinite(stems).all():
        raise WorkbenchError("the model gives NaN or infinite values")
    return stems

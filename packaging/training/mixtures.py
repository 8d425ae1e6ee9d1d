"""Training examples: a backing and vocals in its key, equalised, balanced and mixed afresh every time."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy.fft import next_fast_len
from torch import Tensor

from training import effects as fx
from training.backing.library import Backings
from training.features import features, pooled
from training.voices.library import Voices
from training.voices.melody import Scale
from workbench.methods.four_stems.grid import BANDS, BINS, stft_at
from workbench.methods.stem_sliders import STEMS

FRAMES = 112
_STFT = stft_at(fx.RATE)
_FIRST, _LAST = _STFT.samples_under(range(FRAMES))
_LENGTH = next_fast_len(_LAST - _FIRST, real=True)
_HERTZ = _STFT.frequencies(fx.RATE)[:BINS]

# The share of the examples that have each property.
_FINISHED_SHARE = 0.35
_MONO_SHARE = 0.45
_WIDENED_SHARE = 0.3
_THIN_BASS_SHARE = 0.35
_VOCALS_SHARE = 0.92
_A_CAPPELLA_SHARE = 0.03
_NARROW_BAND_SHARE = 0.08


class Example(NamedTuple):
    """All that the loss needs. An axis of two is the mid signal and then the side signal."""

    features: Tensor
    mixture_power: Tensor
    """The mixture's power, (2, 1, frames, bands)."""
    cross_power: Tensor
    """The real part of the mixture times each stem's conjugate, (2, stems, frames, bands)."""
    stem_power: Tensor
    """Each stem's power over all frames, mid and side together, (stems, bands)."""
    known: Tensor
    """One for each stem that is known. Of finished music, only the vocals are."""


class Mixtures(torch.utils.data.Dataset[Example]):
    """As many examples as anyone wants, each determined by its number."""

    def __init__(self, material: Path) -> None:
        self._backings, self._voices = Backings(material / "backing"), Voices(material / "voices", _LENGTH)

    def __getitem__(self, number: int) -> Example:
        spectra, known = self.spectra(np.random.default_rng(number))
        stems = torch.view_as_real(torch.from_numpy(spectra))
        real, imaginary = stems[..., 0], stems[..., 1]
        mixture = [part.sum(0) for part in (real, imaginary)]
        count, signals = real.shape[:2]
        cross_power, stem_power = torch.zeros(2, len(STEMS), FRAMES, BANDS), torch.zeros(len(STEMS), BANDS)
        cross_power[:signals, :count] = pooled(real * mixture[0] + imaginary * mixture[1]).transpose(0, 1)
        stem_power[:count] = pooled((real * real + imaginary * imaginary).sum((1, 2)))
        channels = [torch.stack([part[0] + part[1], part[0] - part[1]]) if signals == 2 else part for part in mixture]
        seen = features(channels[0][None], channels[1][None])[0]
        return Example(
            seen, cross_power.sum(1, keepdim=True).clamp(min=0), cross_power, stem_power, torch.tensor(known)
        )

    def spectra(self, rng: Generator) -> tuple[np.ndarray, list[float]]:
        """Give (stems, mid and any side, frames, bins), the vocals first, and say which of the stems are known."""
        is_mono, is_finished = rng.random() < _MONO_SHARE, rng.random() < _FINISHED_SHARE

        def spectrum(stereo: np.ndarray, spread_db: float) -> np.ndarray:
            signals = [stereo[0] + stereo[1]] if is_mono else [stereo[0] + stereo[1], stereo[0] - stereo[1]]
            bins = _STFT.forward(np.stack(signals), _FIRST, range(FRAMES))[..., :BINS]
            return bins * fx.tone_curve(rng, _STFT.bins, spread_db)[:BINS]

        if is_finished:
            backing = [spectrum(self._backings.finished(rng, _LENGTH), 3)]
        else:
            gains = fx.from_db(rng.normal((-1, -0.5, 0), 4)) * (rng.random(3) < 0.98)
            stems = self._backings.stems(rng, _LENGTH) * gains.astype(np.float32)[:, None, None]
            stems[-1] += fx.noise(rng, _LENGTH) * np.float32(fx.from_db(rng.uniform(-80, -45)))
            backing = [spectrum(stem, 3) for stem in stems]
            if rng.random() < _THIN_BASS_SHARE:
                # Sampled basses are all fundamental. Many real ones live on their overtones.
                backing[1] = _thinned(backing[1], fx.log_uniform(rng, 60, 250))
        if not is_mono and rng.random() < _WIDENED_SHARE:
            # Wide mixes show best what stereo is good for.
            backing[-1][1] *= np.float32(fx.log_uniform(rng, 1, 3))
        band = sum(backing)
        vocals = np.zeros_like(band)
        if rng.random() < _VOCALS_SHARE:
            vocals = spectrum(self._voices.stem(rng, Scale.of(np.abs(band[0]).mean(axis=0), _HERTZ)), 1)
            level_db = rng.uniform(5, 40) if rng.random() < _A_CAPPELLA_SHARE else rng.normal(-4.5, 4)
            vocals *= np.float32(fx.from_db(level_db) * np.linalg.norm(band) / (np.linalg.norm(vocals) + 1e-3))
        spectra = np.stack([vocals, *backing])
        if rng.random() < _NARROW_BAND_SHARE:
            # As in a file with a low sample rate or bit rate.
            spectra[..., round(fx.log_uniform(rng, 0.24, 1) * BINS) :] = 0
        return spectra, [1.0, *[float(not is_finished)] * 3]


def _thinned(spectrum: np.ndarray, cutoff_hz: float) -> np.ndarray:
    """Filter with a gentle high-pass, and keep the level."""
    thin = spectrum * (_HERTZ**2 / (_HERTZ**2 + cutoff_hz**2)).astype(np.float32)
    return thin * np.float32(np.linalg.norm(spectrum) / (np.linalg.norm(thin) + 1e-6))

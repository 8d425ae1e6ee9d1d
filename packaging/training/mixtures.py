"""Training examples: rendered clips of one groove, retuned, equalised and mixed afresh every time."""

import effects as fx
import numpy as np
from groove import CLIP_LENGTH, GROOVE_COUNT

from workbench.methods.learned_hpss.features import drum_bands

FRAMES = 160
_DRUMS, _BASS, _ACCOMPANIMENT, _VOICE = range(4)
# Each part that may join the drums, with its chance and its mean level in dB.
_BAND = ((_BASS, 0.85, 0), (_ACCOMPANIMENT, 0.92, -1), (_ACCOMPANIMENT, 0.4, -4), (_VOICE, 0.7, -1))


class Mixtures:
    """As many examples as anyone wants, each determined by its number."""

    def __init__(self, folder):
        self._rounds = [np.load(path, mmap_mode="r") for path in sorted(folder.glob("*.npy"))]

    def __getitem__(self, number):
        """Features, then per band: the mixture's power, its product with the drums, and the drums' power."""
        rng, bands = np.random.default_rng(number), drum_bands(fx.RATE)
        first, last = bands.stft.samples_under(range(FRAMES))
        groove, speed = rng.integers(GROOVE_COUNT), 2 ** rng.uniform(-0.2, 0.2)
        needed = round((last - first) * speed) + 16
        start = rng.integers(CLIP_LENGTH - needed)

        def clip(part, level_db):
            clips = self._rounds[rng.integers(len(self._rounds))]
            gain = np.float32(rng.choice((-1, 1)) * fx.from_db(level_db))
            return clips[groove, part, start : start + needed].astype(np.float32) * gain

        def spectrum(audio):
            bins = bands.stft.forward(fx.sped_up(audio, speed), first, range(FRAMES))
            return bins[:, : bands.used_bins] * fx.tone_curve(rng, bands.stft.bins, 3.5)[: bands.used_bins]

        hiss = fx.noise(rng, needed) * fx.from_db(rng.uniform(-80, -40))
        parts = [(part, clip(part, rng.normal(level, 4))) for part, chance, level in _BAND if rng.random() < chance]
        kit = fx.unmixed(rng, clip(_DRUMS, 0)) if rng.random() < 0.5 else clip(_DRUMS, 0)
        drums = spectrum(kit * fx.from_db(rng.normal(-2.5, 4.5)) * (rng.random() < 0.95))
        mixture = drums + spectrum(sum((audio for part, audio in parts if part == _BASS), hiss))
        if upper := [audio for part, audio in parts if part != _BASS]:
            mixture += spectrum(sum(upper))
        if rng.random() < 0.12:
            # As in a file with a low sample rate.
            edge = round(fx.log_uniform(rng, 0.24, 1) * bands.used_bins)
            drums[:, edge:] = mixture[:, edge:] = 0
        products = ((mixture, mixture), (mixture, drums), (drums, drums))
        return bands.features(mixture[None]), *(bands.bank.apply((a * b.conj()).real.copy()) for a, b in products)

"""What all large models share: how odd channels are treated, the sliders, and stems that add up.

The sliders act on the stored stems S_i, and so never run the model again. In each bin of their STFTs, stem i has the
share p_i = |S_i|² / Σ|S|² of the power. With the sliders' weights w, it should have q_i = w_i p_i / Σ w p. A stem whose
share falls keeps q_i / p_i of its sound, and the rest goes to the stems whose shares rise, in proportion to the rise.
So a bin that clearly belongs to one stem stays there, and with all sliders at zero nothing moves.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, trimmed
from workbench.dsp.stft import Stft
from workbench.methods.contract import Block, Layout
from workbench.methods.masking import transform
from workbench.methods.stem_sliders import StemSliders

_WINDOW_MS = 46
_TINY = np.float32(1e-20)


@dataclass(frozen=True)
class LargeModel(StemSliders):
    uses_all_cores = True

    @abstractmethod
    def infer(self, model: Any, audio: Audio, progress: Progress) -> Array:
        """Run the model on audio that is not silent. Give all stems but the last, as (stems, channels, samples)."""

    def estimate(self, block: Block, progress: Progress) -> Array:
        audio = block.without_dc().inputs[0]
        sounding = audio.std(axis=1, dtype=np.float64) > 1e-30
        if not sounding.any():
            return np.zeros((len(self.stem_names()) - 1, *audio.shape), np.float32)
        if sounding.all() and not np.array_equal(audio[0], audio[-1]):
            return self.infer(block.model, audio, progress)
        # The model would spill into a dead channel, and treat two equal ones differently. So these count as mono.
        doubled = audio[[sounding.argmax()] * len(audio)]
        return self.infer(block.model, doubled, progress).mean(axis=1, keepdims=True) * sounding[:, None]

    def estimate_margin(self, layout: Layout) -> int:
        return transform(_WINDOW_MS, layout.rate).length

    def render(self, block: Block) -> list[Audio]:
        margin = self.estimate_margin(block.layout)
        stems = trimmed(block.analysis, margin)
        sliders = {"vocals": self.vocals_db, "drums": self.drums_db, "bass": self.bass_db, "other": self.other_db}
        weights = np.array([10 ** (sliders.get(name.casefold(), 0) / 10) for name in self.stem_names()], np.float32)
        if (weights != 1).any():
            remainder = trimmed(block.inputs[0], block.context - margin) - block.analysis.sum(axis=0)
            stft = transform(_WINDOW_MS, block.layout.rate)
            stems = stems + _moved(np.concatenate([block.analysis, [remainder]]), weights, stft, block)
        return [*stems, block.core(block.inputs[0]) - stems.sum(axis=0)]


def _moved(stems: Array, weights: Array, stft: Stft, block: Block) -> Array:
    """Compute what the sliders add to each stem but the last. `stems` begin one window before the block."""
    spectra = stft.forward(stems, block.start - stft.length, stft.frames_touching(block.start, block.stop))
    powers = (np.abs(spectra) ** 2).sum(axis=1, keepdims=True) + _TINY
    shares = powers / powers.sum(axis=0)
    weights = weights.reshape(-1, 1, 1, 1)
    growth = weights / (weights * shares).sum(axis=0)
    given_up = spectra * np.maximum(1 - growth, 0)
    rises = shares * np.maximum(growth - 1, 0)
    received = given_up.sum(axis=0) * (rises[:-1] / (rises.sum(axis=0) + _TINY))
    return stft.inverse(received - given_up[:-1], block.start, block.stop)

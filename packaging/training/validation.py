"""Score a network in training on the corpus's songs. These are only ever scored, and never learnt from."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

import workbench
from training.features import features
from training.network import Network
from workbench.evaluation.metrics.bss_eval import si_sdr
from workbench.methods.four_stems.grid import BINS, FRAME_MULTIPLE, band_of_each_bin, stft_at
from workbench.methods.stem_sliders import STEMS


@torch.no_grad()
def separated(network: Network, mixture: np.ndarray, rate: int) -> np.ndarray:
    stft, length = stft_at(rate), mixture.shape[1]
    frames = stft.frames_touching(0, length)
    seen = range(frames.start, frames.stop + -len(frames) % FRAME_MULTIPLE)
    spectrum = stft.forward(np.pad(mixture, ((0, 0), (3 * stft.length,) * 2)), -3 * stft.length, seen)
    planes = torch.from_numpy(spectrum[None, ..., :BINS]).to(network.exit.weight.device)
    masks = network(features(planes.real, planes.imag))[0].softmax(1).cpu().numpy()[..., band_of_each_bin(stft.bins)]
    mid = spectrum.mean(axis=0)
    stems = masks[0, :, None] * mid + masks[1, :, None] * (spectrum - mid)
    return stft.inverse(stems[:, :, : len(frames)], 0, length)


def mean_gains(network: Network, corpus: Path) -> dict[str, float]:
    """Give each stem's mean gain in SI-SDR over the mixture, in dB, for each folder of songs."""
    gains = defaultdict(list)
    for vocals in sorted(corpus.glob("*/*/vocals.flac")):
        song = vocals.parent
        mixture, rate = workbench.load(song / "mixture.flac")
        estimates = dict(zip(STEMS, separated(network, mixture, rate), strict=True))
        truths = {stem: workbench.load(song / f"{stem}.flac")[0] for stem in STEMS if (song / f"{stem}.flac").exists()}
        estimates["accompaniment"], truths["accompaniment"] = mixture - estimates["vocals"], mixture - truths["vocals"]
        for stem, truth in truths.items():
            gains[f"{song.parent.name}/{stem}"].append(_si_sdr(truth, estimates[stem]) - _si_sdr(truth, mixture))
    return {name: float(np.mean(values)) for name, values in gains.items()}


def _si_sdr(truth: np.ndarray, estimate: np.ndarray) -> float:
    pairs = ((truth, truth), (truth, estimate), (estimate, estimate))
    return float(si_sdr(*(np.sum(first * second, dtype=np.float64) for first, second in pairs)))

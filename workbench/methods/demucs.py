"""Hybrid Transformer Demucs (Rouard, Massa and Défossez 2023), run through its makers' package."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Audio, Progress
from workbench.methods.contract import Block, Layout
from workbench.methods.pretrained import Pretrained, Weights

_ESTIMATED = ("vocals", "drums", "bass")
_ARCHITECTURE = "demucs.htdemucs.HTDemucs"
# With its context, a segment just fits the 7.8 s that the model was trained on.
_SEGMENT_S = 5.85
_CONTEXT_S = 0.97
# Threads share the model, and each has its own work to abandon.
_between_layers: ContextVar[Callable[[], None]] = ContextVar("between_layers")


@dataclass(frozen=True)
class Demucs(Pretrained):
    name = "demucs"
    title = "Demucs"
    summary = "Splits a song into vocals, drums, bass and other with a large network, which is installed separately."
    weights = Weights("adefossez/HTDemucs", "955717e8.safetensors", 84, "neural", ("torch", "demucs"))

    @classmethod
    def load(cls, path: Path) -> Any:
        from demucs.hf import load_safetensors_model
        from safetensors import safe_open

        with safe_open(str(path), framework="pt") as file:
            metadata = file.metadata() or {}
        # The makers' loader imports and calls whatever these two entries name.
        structure = json.dumps(json.loads(metadata.get("structure", "null")))
        if metadata.get("klass") != _ARCHITECTURE or '"_class"' in structure:
            raise ValueError("it holds no plain HTDemucs model")
        model = load_safetensors_model(path).eval()
        if not set(_ESTIMATED) <= set(model.sources) or model.audio_channels != 2:
            raise ValueError("its model does not find vocals, drums and bass in stereo")
        for layer in model.modules():
            layer.register_forward_pre_hook(lambda *_: _between_layers.get()())
        return model

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return (*_ESTIMATED, "other")

    def context(self, layout: Layout) -> int:
        return int(_CONTEXT_S * layout.rate)

    def segment(self, layout: Layout) -> int:
        return int(_SEGMENT_S * layout.rate)

    def estimate(self, block: Block, progress: Progress) -> Array:
        """The model knows only stereo, so channels go through it in pairs."""
        audio, pairs = block.centred().inputs[0], list[Array]()
        _between_layers.set(lambda: progress(2 * len(pairs) / len(audio)))
        for first in range(0, len(audio), 2):
            pairs.append(_estimates(block.fitted, audio[first : first + 2], block.layout.rate))
        return np.concatenate(pairs, axis=1)

    def render(self, block: Block) -> list[Audio]:
        """The model's four outputs do not quite add up, so `other` is the exact remainder."""
        return [*block.analysis, block.core(block.inputs[0]) - block.analysis.sum(axis=0)]


def _estimates(model: Any, audio: Audio, rate: int) -> Array:
    """(estimates, channels, samples) of one or two channels."""
    import torch
    from demucs.apply import apply_model

    sounding = np.count_nonzero(audio, axis=1) > 0
    if len(audio) == 2 and (not sounding.all() or np.array_equal(*audio)):
        # The model would spill into a dead channel, and treat two equal ones differently.
        return _estimates(model, audio[[sounding.argmax()]], rate) * sounding[:, None]
    estimates = np.zeros((len(_ESTIMATED), *audio.shape), np.float32)
    level = float(audio.std(dtype=np.float64))
    if level < 1e-30:
        return estimates
    stereo = _resampled(np.repeat(audio / level, 2 // len(audio), axis=0), rate, model.samplerate)
    # The engine spreads segments over its own threads.
    torch.set_num_threads(1)
    too_long = stereo.shape[1] > model.segment * model.samplerate
    sources = apply_model(model, torch.from_numpy(stereo)[None], shifts=0, split=too_long)[0].numpy()
    for estimate, name in zip(estimates, _ESTIMATED, strict=True):
        source = _resampled(sources[model.sources.index(name)], model.samplerate, rate)[:, : audio.shape[1]]
        estimate[:, : source.shape[1]] = level * (source if len(audio) == 2 else source.mean(axis=0))
    return estimates


def _resampled(audio: Audio, rate: int, new_rate: int) -> Audio:
    import soxr

    return audio if rate == new_rate else np.ascontiguousarray(soxr.resample(audio.T, rate, new_rate).T)

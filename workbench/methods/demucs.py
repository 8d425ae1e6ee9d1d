"""Hybrid Transformer Demucs (Rouard, Massa and Défossez 2023), run through its makers' package."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Audio, Progress
from workbench.methods.contract import Block, Layout, Separator, Weights

_ESTIMATED = ("vocals", "drums", "bass")
_ARCHITECTURE = "demucs.htdemucs.HTDemucs"
MODEL_RATE = 44_100
# With its context, a segment just fits the 7.8 s that the model was trained on.
_SEGMENT_S = 5.85
_CONTEXT_S = 0.97
# The model calls this before each layer. Threads share the model, and each has its own work to cancel.
_between_layers: ContextVar[Callable[[], None]] = ContextVar("between_layers")


@dataclass(frozen=True)
class Demucs(Separator):
    name = "demucs"
    title = "Demucs"
    summary = "Splits a song into vocals, drums, bass and other with a large network, which is installed separately."
    weights = Weights(
        repository="adefossez/HTDemucs",
        revision="cbc8a9b1a87023b7fd74e7b3412e6321c0eab003",
        file="955717e8.safetensors",
        sha256="d9fa14133cfcc034a6758923bb3a8ca9f8dfd0b582134643bbf83f72c17576dd",
        megabytes=84,
        extra="neural",
        modules=("torch", "demucs"),
    )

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
        if not set(_ESTIMATED) <= set(model.sources) or (model.audio_channels, model.samplerate) != (2, MODEL_RATE):
            raise ValueError("its model does not find vocals, drums and bass in stereo at 44.1 kHz")
        for layer in model.modules():
            layer.register_forward_pre_hook(lambda *_: _between_layers.get()())
        return model

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return (*_ESTIMATED, "other")

    def working_rate(self, layout: Layout) -> int:
        return MODEL_RATE

    def working_channels(self, layout: Layout) -> int:
        return 2

    def context(self, layout: Layout) -> int:
        return int(_CONTEXT_S * layout.rate)

    def segment(self, layout: Layout) -> int:
        return int(_SEGMENT_S * layout.rate)

    def estimate(self, block: Block, progress: Progress) -> Array:
        _between_layers.set(lambda: progress(0.0))
        audio = block.without_dc().inputs[0]
        sounding = np.count_nonzero(audio, axis=1) > 0
        if sounding.all() and not np.array_equal(*audio):
            return _run(block.model, audio)
        # The model would spill into a dead channel, and treat two equal ones differently. So these count as mono.
        doubled = audio[[sounding.argmax()] * 2]
        return _run(block.model, doubled).mean(axis=1, keepdims=True) * sounding[:, None]

    def render(self, block: Block) -> list[Audio]:
        """The model's four outputs do not quite add up, so `other` is the exact remainder."""
        return [*block.analysis, block.core(block.inputs[0]) - block.analysis.sum(axis=0)]


def _run(model: Any, stereo: Audio) -> Array:
    """Estimate the sources, shaped (sources, channels, samples)."""
    import torch
    from demucs.apply import apply_model

    level = float(stereo.std(dtype=np.float64))
    if level < 1e-30:
        return np.zeros((len(_ESTIMATED), *stereo.shape), np.float32)
    # The engine spreads segments over its own threads.
    torch.set_num_threads(1)
    too_long = stereo.shape[1] > model.segment * model.samplerate
    sources = apply_model(model, torch.from_numpy(stereo / level)[None], shifts=0, split=too_long)[0].numpy()
    return level * sources[[model.sources.index(name) for name in _ESTIMATED]]

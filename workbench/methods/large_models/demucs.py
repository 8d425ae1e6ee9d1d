"""Hybrid Transformer Demucs (Rouard, Massa and Défossez 2023), run through its makers' package."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from workbench.core.arrays import Array, Audio, Progress
from workbench.methods.contract import Layout, Weights
from workbench.methods.large_models.large_model import LargeModel
from workbench.methods.networks import wants_cpu

_ESTIMATED = ("vocals", "drums", "bass")
_ARCHITECTURE = "demucs.htdemucs.HTDemucs"
MODEL_RATE = 44_100
# With its context, a segment just fits the 7.8 s that the model was trained on.
_SEGMENT_S = 5.85
_CONTEXT_S = 0.97
# The model calls this before each layer. Threads share the model, and each has its own work to cancel.
_between_layers: ContextVar[Callable[[], None]] = ContextVar("between_layers")


class _Loaded(NamedTuple):
    network: Any
    device: str


@dataclass(frozen=True)
class Demucs(LargeModel):
    name = "demucs"
    title = "Demucs"
    summary = "Splits a song into vocals, drums, bass and other with a large network: a download, for research only."
    weights = Weights(
        repository="adefossez/HTDemucs",
        revision="cbc8a9b1a87023b7fd74e7b3412e6321c0eab003",
        file="955717e8.safetensors",
        sha256="d9fa14133cfcc034a6758923bb3a8ca9f8dfd0b582134643bbf83f72c17576dd",
        megabytes=84,
        extra="neural",
        modules=("torch", "demucs"),
        terms="The makers of Demucs give its weights for research only.",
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
        return _Loaded(model, _best_device())

    def working_rate(self, layout: Layout) -> int:
        return MODEL_RATE

    def working_channels(self, layout: Layout) -> int:
        return 2

    def context(self, layout: Layout) -> int:
        return int(_CONTEXT_S * layout.rate)

    def segment(self, layout: Layout) -> int:
        return int(_SEGMENT_S * layout.rate)

    def infer(self, model: Any, audio: Audio, progress: Progress) -> Array:
        import torch
        from demucs.apply import apply_model

        _between_layers.set(lambda: progress(0.0))
        network, level = model.network, float(audio.std(dtype=np.float64))
        too_long = audio.shape[1] > network.segment * network.samplerate
        mixture = torch.from_numpy(audio / level)[None]
        sources = apply_model(network, mixture, shifts=0, split=too_long, device=model.device.lower())[0].cpu().numpy()
        return level * sources[[network.sources.index(name) for name in _ESTIMATED]]


def _best_device() -> str:
    """Choose as the makers' own command does. On the CPU, PyTorch uses all cores."""
    import torch

    if wants_cpu():
        return "CPU"
    if torch.cuda.is_available():
        return "CUDA"
    return "MPS" if torch.backends.mps.is_available() else "CPU"

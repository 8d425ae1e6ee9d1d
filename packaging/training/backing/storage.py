"""The library's files: 16-bit samples that training maps into memory, each with a JSON index beside it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

Entry = dict[str, Any]


def save(path: Path, clips: list[tuple[Entry, np.ndarray]]) -> None:
    """Write clips of shape (channels, samples), each at full scale, with what their entries say about them."""
    index, samples, offset = [], [], 0
    for entry, audio in clips:
        scaled = audio.ravel() * (32_767 / np.abs(audio).max())
        index.append({**entry, "offset": offset, "shape": audio.shape, "rms": float(scaled.std())})
        samples.append(np.round(scaled).astype(np.int16))
        offset += audio.size
    path.parent.mkdir(parents=True, exist_ok=True)
    # Readers look for the index, so it goes first and returns last. A running training keeps the file that it mapped.
    path.with_suffix(".json").unlink(missing_ok=True)
    partial = path.with_suffix(".part")
    np.concatenate(samples).tofile(partial)
    partial.replace(path.with_suffix(".pcm"))
    partial.write_text(json.dumps(index, indent=0), encoding="utf-8")
    partial.replace(path.with_suffix(".json"))


def load(folder: Path) -> Iterator[tuple[Entry, np.ndarray]]:
    """Yield every clip in a folder, with its entry."""
    for path in sorted(folder.glob("*.json")):
        samples = np.asarray(np.memmap(path.with_suffix(".pcm"), np.int16, "r"))
        for entry in json.loads(path.read_text(encoding="utf-8")):
            channels, length = entry["shape"]
            yield entry, samples[entry["offset"] : entry["offset"] + channels * length].reshape(channels, length)

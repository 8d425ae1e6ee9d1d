"""The built-in network as a model for a card, in each layout.

ONNX operations around `four-stems.onnx` do what the app does around it in NumPy: masking, and for a waveform the STFT.
"""

import json
from importlib.resources import files

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from scipy import signal

from workbench.methods.four_stems.grid import BINS, FRAME_MULTIPLE, band_of_each_bin, stft_at
from workbench.methods.stem_sliders import STEMS

FRAMES = 257
"""With so many, each run starts on a multiple of `FRAME_MULTIPLE` frames, as the segments of `four-stems` do."""


class Graph:
    """It starts with the built-in network's nodes, which lead from "spectrum" to "odds"."""

    def __init__(self):
        self._model = onnx.load_from_string((files("workbench.resources") / "models" / "four-stems.onnx").read_bytes())

    def add(self, operation, *inputs, output=None, **attributes):
        """Add a node, and give its output's name. An input that is no name becomes a constant."""
        graph, names = self._model.graph, []
        for value in inputs:
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(np.asarray(value), f"c{len(graph.initializer)}"))
            names.append(value if isinstance(value, str) else graph.initializer[-1].name)
        output = output or f"n{len(graph.node)}"
        graph.node.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def save(self, path, input_shape, output):
        """The saved graph takes "in". ONNX Runtime puts its nodes in order."""
        graph = self._model.graph
        graph.input[0].CopyFrom(helper.make_tensor_value_info("in", TensorProto.FLOAT, input_shape))
        graph.output[0].CopyFrom(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        onnx.save(self._model, path)


def masks(graph, planes, frames, bins):
    """Turn planes (real and imaginary, channels, frames, bins) into masks (mid and side, stems, 1, 1, frames, bins)."""
    graph.add("Pad", planes, [0, 0, 0, 0, 0, 0, -frames % FRAME_MULTIPLE, BINS - bins], output="spectrum")
    shares = graph.add("Softmax", graph.add("Slice", "odds", [0], [frames], [2]), axis=1)
    return graph.add("Unsqueeze", graph.add("Gather", shares, band_of_each_bin(bins), axis=3), [2, 3])


def masked(graph, planes, gains):
    """Give the planes of each stem, as (stems, real and imaginary, channels, frames, bins)."""
    mid = graph.add("ReduceMean", planes, axes=[1])
    parts = (mid, graph.add("Sub", planes, mid))
    return graph.add("Add", *(graph.add("Mul", part, graph.add("Gather", gains, i)) for i, part in enumerate(parts)))


def _waveform(graph, stft):
    turns = np.outer(np.arange(stft.bins), np.arange(stft.length)) / stft.length
    waves = np.stack([np.cos(2 * np.pi * turns), -np.sin(2 * np.pi * turns)])
    analysis = (waves * signal.get_window("hann", stft.length)).reshape(-1, 1, stft.length).astype(np.float32)
    # Each bin but the two outer ones also stands for its mirror image. The squares of three Hann windows add up to 9/8.
    weights = np.float32([1, *[2] * (stft.bins - 2), 1] * 2)[:, None, None] / (stft.length * 9 / 8)
    framing = {"strides": [stft.hop], "pads": [stft.length // 2] * 2}

    rows = graph.add("Conv", graph.add("Reshape", "in", [2, 1, -1]), analysis, **framing)
    planes = graph.add("Transpose", graph.add("Reshape", rows, [2, 2, stft.bins, FRAMES]), perm=[1, 0, 3, 2])
    stems = masked(graph, planes, masks(graph, planes, FRAMES, stft.bins))
    rows = graph.add("Reshape", graph.add("Transpose", stems, perm=[0, 2, 1, 4, 3]), [-1, 2 * stft.bins, FRAMES])
    return graph.add("Reshape", graph.add("ConvTranspose", rows, analysis * weights, **framing), [1, len(STEMS), 2, -1])


def _spectrogram(graph, bins):
    planes = graph.add("Transpose", graph.add("Reshape", "in", [2, 2, bins, FRAMES]), perm=[1, 0, 3, 2])
    stems = graph.add("Transpose", masked(graph, planes, masks(graph, planes, FRAMES, bins)), perm=[0, 2, 1, 4, 3])
    return graph.add("Reshape", stems, [1, len(STEMS), 4, bins, FRAMES])


def _mono_masks(graph, bins):
    """Magnitudes go in as the real plane, so the network has no phases to go by."""
    planes = graph.add("Pad", graph.add("Transpose", "in", perm=[0, 1, 3, 2]), [0, 0, 0, 0, 1, 0, 0, 0])
    return graph.add("Transpose", graph.add("Gather", masks(graph, planes, FRAMES, bins), 0), perm=[1, 0, 2, 4, 3])


def export(folder, layout, rate, **entries):
    """Write the model and its card, and return the card's path."""
    graph, stft = Graph(), stft_at(rate)
    card = {"file": "model.onnx", "stems": STEMS, "layout": layout, "rate": rate}
    card |= {"fft_size": stft.length, "hop": stft.hop, "frames": FRAMES} if layout != "waveform" else {}
    if layout == "waveform":
        card["segment"] = (FRAMES - 1) * stft.hop
        shape, output = [1, 2, card["segment"]], _waveform(graph, stft)
    elif layout == "spectrogram":
        shape, output = [1, 4, stft.bins, FRAMES], _spectrogram(graph, stft.bins)
    elif layout == "mdx-net":
        # As in those files, the highest bins are left out, and there is one stem with no axis of its own.
        card |= {"stems": ["vocals"], "bins": BINS}
        shape = [1, 4, BINS, FRAMES]
        output = graph.add("Gather", _spectrogram(graph, BINS), STEMS.index("vocals"), axis=1)
    else:
        card["channels"] = 1
        shape, output = [1, 1, stft.bins, FRAMES], _mono_masks(graph, stft.bins)
        output = graph.add("Mul", output, "in") if layout == "magnitude" else output
    graph.save(folder / "model.onnx", shape, output)
    (folder / "card.json").write_text(json.dumps(card | entries))
    return folder / "card.json"

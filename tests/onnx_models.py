"""Small but real ONNX models, with their cards."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from scipy import signal

from workbench.engine.model_check import true_stems

RATE = 8000
WAVEFORM = {"layout": "waveform", "segment": 12_000}
SPECTRAL = {"fft_size": 256, "hop": 64, "frames": 160}
FOUR = ["drums", "bass", "other", "vocals"]


def save_graph(path, nodes, shape, constants, outputs=("out",), **options):
    """The graph takes "in"."""
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("in", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path, **options)
    return path


def write_gains(path, shape, gains, saturating=False, **options):
    """Each stem is the input, or its tanh, times that stem's gains. The stems are joined along the second axis."""
    nodes = [helper.make_node("Tanh" if saturating else "Identity", ["in"], ["x"])]
    nodes += [helper.make_node("Mul", ["x", f"gain{index}"], [f"stem{index}"]) for index in range(len(gains))]
    nodes.append(helper.make_node("Concat", [f"stem{index}" for index in range(len(gains))], ["out"], axis=1))
    constants = {f"gain{index}": np.float32(gain) for index, gain in enumerate(gains)}
    return save_graph(path, nodes, shape, constants, **options)


def write_card(folder, **entries):
    path = folder / "card.json"
    path.write_text(json.dumps({"file": "model.onnx", "rate": RATE} | entries))
    return path


def write_quarter(folder, gain=0.25, **entries):
    """A model that gives a share of its input. Return its card."""
    write_gains(folder / "model.onnx", [1, 2, "samples"], [gain])
    return write_card(folder, **({"stems": ["share"]} | WAVEFORM | entries))


def equalisers(names, rate=RATE, fft_size=1024):
    """For each stem, its share (bins, 1) of the power in the passage of the check: a crude but real separator."""
    powers = {name: signal.welch(stem, nperseg=fft_size)[1].mean(axis=0) for name, stem in true_stems(rate, 2).items()}
    shares = {name: power / sum(powers.values()) for name, power in powers.items()}
    shares["instrumental"] = 1 - shares["vocals"]
    return [shares[name][:, None] for name in names]


def write_equalisers(folder, order=FOUR, **entries):
    """A model that separates the demo, with its stems in this order. Return its card."""
    write_gains(folder / "model.onnx", [1, 4, 513, 64], equalisers(order))
    return write_card(
        folder, **({"stems": order, "layout": "spectrogram", "fft_size": 1024, "hop": 256, "frames": 64} | entries)
    )

"""Write a checkpoint's network as the ONNX file that the app runs, and check that both give the same odds."""

import argparse
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from training.features import features
from training.network import Network
from workbench.methods.four_stems.grid import BINS
from workbench.methods.networks import onnx_runtime

BUILT_IN = Path(__file__).parents[2] / "resources" / "models" / "four-stems.onnx"


class Exported(nn.Module):
    """Turns a spectrum (real and imaginary, channels, frames, BINS) into log odds (2, stems, frames, BANDS)."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, spectrum: Tensor) -> Tensor:
        return self.network(features(spectrum[:1], spectrum[1:]))[0]


def trained(checkpoint: Path) -> Network:
    """Load the running average of the weights, which scores better than those of any one step."""
    average = torch.optim.swa_utils.AveragedModel(Network())
    average.load_state_dict(torch.load(checkpoint, "cpu", weights_only=True)["average"])
    return average.module.eval()


def _halve_weights(path: Path) -> None:
    """Store large tensors as float16. The runtime casts them back once, when it opens the file."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > 10_000:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("output", type=Path, nargs="?", default=BUILT_IN)
    arguments = parser.parse_args()
    model = Exported(trained(arguments.checkpoint)).eval()
    draft = arguments.output.with_suffix(".part")
    torch.onnx.export(
        model,
        (torch.randn(2, 2, 64, BINS),),
        draft,
        input_names=["spectrum"],
        output_names=["odds"],
        dynamic_axes={"spectrum": {1: "channels", 2: "frames"}, "odds": {2: "frames"}},
        opset_version=17,
        dynamo=False,
    )
    _halve_weights(draft)
    spectrum = torch.randn(2, 1, 200, BINS)
    (odds,) = onnx_runtime().InferenceSession(draft).run(None, {"spectrum": spectrum.numpy()})
    np.testing.assert_allclose(odds, model(spectrum).detach().numpy(), atol=0.05)
    draft.replace(arguments.output)


if __name__ == "__main__":
    main()

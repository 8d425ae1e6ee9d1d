"""Write a checkpoint's network as the ONNX file that the app runs, and check that both give the same odds."""

import argparse
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from network import DrumNetwork

from workbench.methods.learned_hpss.features import BANDS, FEATURES

BUILT_IN = Path(__file__).parents[2] / "resources" / "models" / "drums.onnx"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("output", type=Path, nargs="?", default=BUILT_IN)
    arguments = parser.parse_args()
    network = DrumNetwork().eval()
    network.load_state_dict(torch.load(arguments.checkpoint, "cpu", weights_only=True)["network"])
    torch.onnx.export(
        network,
        (torch.zeros(1, FEATURES, 64, BANDS),),
        arguments.output,
        input_names=["features"],
        output_names=["odds"],
        dynamic_axes={"features": {2: "frames"}, "odds": {1: "frames"}},
        opset_version=17,
        dynamo=False,
    )
    features = torch.randn(1, FEATURES, 200, BANDS)
    (odds,) = onnxruntime.InferenceSession(arguments.output).run(None, {"features": features.numpy()})
    np.testing.assert_allclose(odds, network(features).detach().numpy(), atol=1e-3)


if __name__ == "__main__":
    main()

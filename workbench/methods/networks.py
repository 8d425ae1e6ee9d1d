"""The one place that starts ONNX Runtime. A session may be shared between threads, and releases the GIL as it runs."""

import os
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def onnx_runtime() -> Any:
    """Import the library on first use, which keeps it off the way to the window."""
    # The import would otherwise leave a device id and a queue of reports to upload in the user's home folder.
    # The library has no other switch for that: `disable_telemetry_events` can only be called after the import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def wants_cpu() -> bool:
    """Whether the user keeps large models off the GPU, as when it has too little memory."""
    return os.environ.get("STEM_WORKBENCH_DEVICE", "").lower() == "cpu"


@cache
def built_in_session(file_name: str) -> Any:
    """Open a network of resources/models. It runs on the calling thread, since the engine has threads of its own."""
    options = onnx_runtime().SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Planning one block for all of a run's tensors takes 80 MB more on two threads, and saves no time.
    options.enable_mem_pattern = False
    model = (files("workbench.resources") / "models" / file_name).read_bytes()
    return onnx_runtime().InferenceSession(model, options, providers=["CPUExecutionProvider"])

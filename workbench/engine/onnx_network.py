"""A large ONNX model at work. It uses a GPU if ONNX Runtime has a provider for one, and otherwise all cores."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from workbench.core.arrays import Array, Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.cancellation import POLL_S
from workbench.methods.networks import onnx_runtime, wants_cpu

# Core ML is not among them: every Mac's ONNX Runtime has it unasked, and it may compute in half precision.
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_CPU_PROVIDER = "CPUExecutionProvider"
_ONLY_FATAL_ERRORS = 4


class OnnxNetwork:
    def __init__(self, path: Path) -> None:
        runtime = onnx_runtime()
        options = runtime.SessionOptions()
        options.log_severity_level = _ONLY_FATAL_ERRORS  # Other errors arrive as exceptions.
        # An idle model should hold neither a gigabyte nor a core.
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        installed = () if wants_cpu() else runtime.get_available_providers()
        providers = [*(name for name in _GPU_PROVIDERS if name in installed), _CPU_PROVIDER]
        try:
            self._session = runtime.InferenceSession(os.fspath(path), options, providers=providers)
        except Exception as error:  # The library's exceptions have no base class of their own.
            raise WorkbenchError(f"it is no ONNX model that can run here ({_reason(error)})") from error
        inputs = self._session.get_inputs()
        if [entry.type for entry in inputs] != ["tensor(float)"]:
            found = ", ".join(f"{entry.name}, a {entry.type}" for entry in inputs)
            raise WorkbenchError(f"a model must take one float32 tensor, and this one takes {found or 'nothing'}")
        self._input = inputs[0]

    @property
    def device(self) -> str:
        """The provider that runs it, which is the CPU if a GPU's could not start."""
        return str(self._session.get_providers()[0]).removesuffix("ExecutionProvider")

    def run(self, tensor: Array, progress: Progress) -> list[Array]:
        """Give all outputs. The run takes seconds, so it gets a thread while this one watches for a cancellation."""
        self._require_shape(tensor.shape)
        options = onnx_runtime().RunOptions()
        options.log_severity_level = _ONLY_FATAL_ERRORS
        with ThreadPoolExecutor(1, "model") as thread:
            running = thread.submit(self._session.run, None, {self._input.name: tensor}, options)
            try:
                progress(0.0)
                while wait([running], POLL_S).not_done:
                    progress(0.0)
            finally:
                options.terminate = True
        if error := running.exception():
            raise WorkbenchError(f"the model fails on an input of {list(tensor.shape)} ({_reason(error)})") from error
        return list(running.result())

    def _require_shape(self, shape: tuple[int, ...]) -> None:
        """An axis of any length has a name in place of a number. A model that states no shape has an empty one."""
        stated = self._input.shape or shape
        differ = any(isinstance(size, int) and size != given for size, given in zip(stated, shape, strict=False))
        if differ or len(stated) != len(shape):
            sizes = ", ".join(str(size) if isinstance(size, int) else "any" for size in stated)
            raise WorkbenchError(f"the model takes [{sizes}], but its card calls for {list(shape)}")


def _reason(error: BaseException) -> str:
    """Drop what precedes the cause, as in "[ONNXRuntimeError] : 7 : INVALID_PROTOBUF : Load model from … failed:"."""
    cause = str(error).split(" : ", 3)[-1].split(" failed:", 1)[-1]
    return " ".join(cause.split()).removesuffix(".")[:200]

"""The one place that starts onnxruntime: silent, on one thread, and without telemetry."""

import os
from pathlib import Path

# The official builds report to Microsoft over HTTPS unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # some Windows builds ignore the variable

# Providers that only come with a package the user chose. The stock wheels also list Azure, which
# is remote, and CoreML, which nobody asked for.
_ACCELERATED = (
    "CUDAExecutionProvider",
    "MIGraphXExecutionProvider",
    "DmlExecutionProvider",
    "OpenVINOExecutionProvider",
)


def accelerators() -> list[str]:
    available = onnxruntime.get_available_providers()
    return [provider for provider in _ACCELERATED if provider in available]


def open_session(model: Path | bytes, *, accelerate: bool = False) -> onnxruntime.InferenceSession:
    """One thread, because a scan already runs one process on each core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    providers = [*(accelerators() if accelerate else []), "CPUExecutionProvider"]
    # Bytes, since onnxruntime refuses a path that is not UTF-8 and keeps a file open on Windows.
    content = model.read_bytes() if isinstance(model, Path) else model
    return onnxruntime.InferenceSession(content, options, providers)

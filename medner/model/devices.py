"""Choosing between the CPU and a GPU."""

import os
from functools import cache
from pathlib import Path
from typing import Literal

from medner.errors import UsageError
from medner.settings import Device

_DRIVER_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))  # Linux, WSL


def resolve(device: Device) -> Literal["cpu", "cuda"]:
    """The device to use. This never initialises CUDA, so the caller may still fork."""
    if device == "cpu":
        return "cpu"
    if _has_gpu():
        return "cuda"
    if device == "cuda":
        raise UsageError(
            "--device cuda needs an NVIDIA GPU and a CUDA build of torch, and one of them is "
            "missing. Use --device cpu."
        )
    return "cpu"


@cache
def _has_gpu() -> bool:
    # Importing torch takes a second, which a machine without a driver can be spared.
    if not any(path.exists() for path in _DRIVER_DEVICES):
        return False
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    import torch

    return torch.cuda.is_available()

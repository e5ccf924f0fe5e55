"""Copies between the host and a GPU, which run beside the GPU's work."""

import numpy as np
import torch
from torch import Tensor


class Transfers:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None

    def upload(self, array: np.ndarray) -> Tensor:
        """Neither the host nor the work queued so far waits for the copy. Later work does."""
        host = torch.from_numpy(np.require(array, requirements=["C", "W"]))
        if self._stream is None:
            return host
        working = torch.cuda.current_stream(self._device)
        with torch.cuda.stream(self._stream):
            tensor = host.pin_memory().to(self._device, non_blocking=True)
        working.wait_stream(self._stream)
        tensor.record_stream(working)
        return tensor

    def download(self, *tensors: Tensor) -> list[np.ndarray]:
        """Wait for the GPU, once for all."""
        copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
        if self._stream is not None:
            torch.cuda.current_stream(self._device).synchronize()
        return [copy.numpy() for copy in copies]

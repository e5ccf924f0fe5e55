"""What runs a network: ONNX Runtime, torch on the CPU, or torch on a GPU."""

from typing import Protocol

from medner.batch import Batch
from medner.model.viterbi import Tagging
from medner.model.windows import Windows


class Backend(Protocol):
    def tag(self, batch: Batch, windows: Windows, out: Tagging) -> None:
        """Run features, network and Viterbi, and write each window's kept part to `out`."""

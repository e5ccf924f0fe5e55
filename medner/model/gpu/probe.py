"""Trusting a GPU only once it has given the CPU's results."""

import logging

import numpy as np

from medner.batch import Batch
from medner.errors import UsageError
from medner.model.backend import Backend
from medner.model.viterbi import Tagging
from medner.model.windows import Windows

_log = logging.getLogger(__name__)

_PROBE_WINDOWS = 16
_ROUNDING = 1.0
"""How far 8 or 16 bits can move a margin, besides a tenth of its size."""


class ProbedBackend:
    """Tries the GPU on the start of the first batch, which comes after any fork."""

    def __init__(self, gpu: Backend, cpu: Backend, *, required: bool) -> None:
        self._gpu, self._cpu, self._required = gpu, cpu, required
        self._chosen: Backend | None = None

    def tag(self, batch: Batch, windows: Windows, out: Tagging) -> None:
        self._chosen = self._chosen or self._choose(batch, windows, out)
        self._chosen.tag(batch, windows, out)

    def _choose(self, batch: Batch, windows: Windows, out: Tagging) -> Backend:
        probe = windows[np.arange(min(len(windows), _PROBE_WINDOWS))]
        on_cpu, on_gpu = (Tagging(*map(np.zeros_like, out)) for _ in range(2))
        self._cpu.tag(batch, probe, on_cpu)
        try:
            self._gpu.tag(batch, probe, on_gpu)
        except Exception as error:  # an old driver or a full card fails in many ways
            fault = f"it failed with {type(error).__name__}"
        else:
            if _agree(on_cpu, on_gpu):
                return self._gpu
            fault = "it found other entities than the CPU"
        if self._required:
            raise UsageError(f"The GPU can't be used: {fault}. Use --device cpu.")
        _log.warning("The GPU can't be used: %s. Going on with the CPU.", fault)
        return self._cpu


def _agree(on_cpu: Tagging, on_gpu: Tagging) -> bool:
    is_clear = on_cpu.margins > _ROUNDING
    same_tags = np.array_equal(on_cpu.tags[is_clear], on_gpu.tags[is_clear])
    return same_tags and np.allclose(on_gpu.margins, on_cpu.margins, rtol=0.1, atol=_ROUNDING)

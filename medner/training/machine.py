"""Setting torch up for training on the machine at hand."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from medner.errors import UsageError
from medner.model import devices
from medner.settings import Device

_log = logging.getLogger(__name__)


def working_device(device: Device) -> Device:
    """The device to train on. A GPU must first compute something, which an old driver can't."""
    if devices.resolve(device) == "cpu":
        return "cpu"
    try:
        torch.nn.LSTM(2, 2).cuda()(torch.ones(2, 2, device="cuda"))[0].sum().item()
    except RuntimeError as error:
        if device == "cuda":
            raise UsageError(f"The GPU can't be used: {error}. Use --device cpu.") from error
        _log.warning("The GPU can't be used: %s. Going on with the CPU.", error)
        return "cpu"
    return "cuda"


@contextmanager
def threads_for(encoder: str) -> Iterator[None]:
    """torch's threads wait for each other at every step, and so crawl if one has no free core.

    BERT gets the cores that are idle. A small network gains little from more than one.
    """
    before = torch.get_num_threads()
    if "OMP_NUM_THREADS" not in os.environ:
        idle = (os.cpu_count() or 1) - round(os.getloadavg()[0])
        torch.set_num_threads(max(1, min(before, idle)) if encoder == "bert" else 1)
    try:
        yield
    finally:
        torch.set_num_threads(before)

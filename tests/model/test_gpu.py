"""The path for GPUs against the host's. Without a GPU, it runs on the CPU."""

from dataclasses import replace

import pytest
import torch

import medner
from medner.extractor import shared_extractor
from medner.model import devices, tagger
from medner.model.gpu.backend import GpuBackend
from medner.model.network import Network
from medner.settings import Settings
from tests.model.test_tagger import EMR, NOTE, found, in_torch
from tests.training.toy import DEVICES

prepare = shared_extractor(Settings(device="cpu")).prepare


@pytest.mark.parametrize("device", DEVICES)
def test_groups_are_halved_when_memory_runs_out(device, monkeypatch):
    batch, on_host = prepare([NOTE, "咳", "", NOTE.replace("。", "，")]), in_torch("cpu")
    expected, forward, sizes = found(on_host, batch), Network.forward, []

    def scarce(network, ids, lengths):
        sizes.append(len(lengths))
        if len(lengths) > 2:
            raise torch.OutOfMemoryError
        return forward(network, ids, lengths)

    monkeypatch.setattr(Network, "forward", scarce)
    entities = found(replace(on_host, backend=GpuBackend(Network.load(EMR), device)), batch)
    assert entities.keys().tolist() == expected.keys().tolist()
    assert entities.confidence == pytest.approx(expected.confidence, abs=0.02)
    assert max(sizes) > 2


class StandIn(GpuBackend):
    """The path for GPUs, run on the CPU, with a fault of a real one."""

    def __init__(self, network, fault):
        super().__init__(network, "cpu")
        self.fault, self.calls = fault, 0

    def tag(self, batch, windows, out):
        self.calls += 1
        super().tag(batch, windows, out)
        self.fault(out)


def old_driver(out):
    raise RuntimeError("The NVIDIA driver on your system is too old")


def finds_nothing(out):
    out.tags[:] = 0


def with_gpu(monkeypatch, fault, device):
    gpu = StandIn(Network.load(EMR), fault)
    monkeypatch.setattr(devices, "_has_gpu", lambda: True)
    monkeypatch.setattr(tagger, "torch_backend", lambda network, device: gpu)
    return tagger.Tagger.load(EMR, device), gpu


def test_a_gpu_that_passes_the_probe_does_the_work(monkeypatch, caplog):
    probed, gpu = with_gpu(monkeypatch, lambda out: None, "auto")
    assert gpu.calls == 0  # so that workers may still fork
    assert all(len(found(probed, prepare([NOTE]))) > 30 for _ in range(2))
    assert (gpu.calls, caplog.text) == (3, "")


@pytest.mark.parametrize("fault", [old_driver, finds_nothing])
def test_auto_leaves_a_faulty_gpu_for_the_cpu_and_says_so(monkeypatch, caplog, fault):
    batch = prepare([NOTE])
    expected = found(tagger.Tagger.load(EMR, "cpu"), batch).keys().tolist()
    probed, gpu = with_gpu(monkeypatch, fault, "auto")
    assert [found(probed, batch).keys().tolist() for _ in range(2)] == [expected] * 2
    assert gpu.calls == 1
    assert "Going on with the CPU" in caplog.text


def test_a_faulty_gpu_that_was_asked_for_is_an_error(monkeypatch):
    probed, _ = with_gpu(monkeypatch, old_driver, "cuda")
    with pytest.raises(medner.UsageError, match="--device cpu"):
        found(probed, prepare([NOTE]))

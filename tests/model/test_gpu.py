"""The path for GPUs against the host's. Without a GPU, it runs on the CPU."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.extractor import shared_extractor
from medner.model.features import Featuriser
from medner.model.gpu.backend import GpuBackend
from medner.model.gpu.features import GpuFeaturiser
from medner.model.gpu.transfers import Transfers
from medner.model.network import Network
from medner.settings import Settings
from tests.model.test_tagger import EMR, NOTE, found, in_torch
from tests.training.toy import DEVICES

prepare = shared_extractor(Settings(device="cpu")).prepare
TEXTS = st.text("咳嗽发热高血压病A1𠀀。\n", max_size=30)
VOCABULARIES = st.dictionaries(
    st.text("咳嗽发热高血压𠀀\n", min_size=1, max_size=3), st.integers(1, 9)
)


def on_device(features, batch, device):
    return GpuFeaturiser(features, Transfers(torch.device(device)))(batch).tolist()


@pytest.mark.parametrize("device", DEVICES)
@settings(derandomize=True, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=3), VOCABULARIES)
def test_any_vocabulary_gives_the_ids_of_the_host(device, texts, terms):
    characters = {term: number for term, number in terms.items() if len(term) == 1}
    others = dict.fromkeys(("bigrams", "lattice", "words", "ontology", "word_positions"), terms)
    features, batch = Featuriser({"characters": characters, **others}), prepare(texts)
    assert on_device(features, batch, device) == features(batch).tolist()


@pytest.mark.parametrize("device", DEVICES)
def test_the_bundled_features_are_those_of_the_host(device):
    batch = prepare([NOTE, "", "咳"])
    assert on_device(EMR.features, batch, device) == EMR.features(batch).tolist()


@pytest.mark.parametrize("device", DEVICES)
def test_groups_are_halved_when_memory_runs_out(device, monkeypatch):
    batch, tagger = prepare([NOTE, "咳", "", NOTE.replace("。", "，")]), in_torch("cpu")
    expected, forward, sizes = found(tagger, batch), Network.forward, []

    def scarce(network, ids, lengths):
        sizes.append(len(lengths))
        if len(lengths) > 2:
            raise torch.OutOfMemoryError
        return forward(network, ids, lengths)

    monkeypatch.setattr(Network, "forward", scarce)
    entities = found(replace(tagger, backend=GpuBackend(Network.load(EMR), device)), batch)
    assert entities.keys().tolist() == expected.keys().tolist()
    assert entities.confidence == pytest.approx(expected.confidence, abs=0.02)
    assert max(sizes) > 2

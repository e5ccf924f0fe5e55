"""Windows, batching and saved models, on the bundled models."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import medner
from medner.bundled import BUNDLED
from medner.entities import Entities
from medner.folding import fold
from medner.model import devices
from medner.model.features import Featuriser
from medner.model.network import Network
from medner.model.saved import BUNDLED_MODELS, SavedModel
from medner.model.tagger import Tagger, torch_backend
from medner.model.windows import group_by_length, make_windows
from medner.spans import Spans
from medner.text.sentences import split_sentences
from tests.training.toy import DEVICES

NOTE = (BUNDLED / "samples/notes/admission.txt").read_text("utf-8")
EMR = SavedModel(BUNDLED_MODELS / "emr")


@pytest.fixture(scope="module")
def batch():
    return medner.load(device="cpu").prepare([NOTE, "咳", "", NOTE.replace("。", "，")])


def found(tagger, batch):
    return Entities.merge(tagger(batch, batch.sentences))


def in_torch(device):
    return replace(Tagger.load(EMR, "cpu"), backend=torch_backend(Network.load(EMR), device))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.text("咳嗽嗽嗽嗽嗽嗽嗽。", max_size=120), min_size=1, max_size=5),
    st.integers(16, 40),
)
def test_windows_keep_every_character_once_and_stay_in_their_document(texts, size):
    text = fold(texts)
    windows = make_windows(text, split_sentences(text), size)
    assert windows.kept.positions().tolist() == list(range(len(text)))
    assert windows.read.length.max() <= size
    assert (windows.read.start <= windows.kept.start).all()
    assert (windows.kept.end <= windows.read.end).all()
    assert (text.document_of(windows.read.start) == text.document_of(windows.read.end - 1)).all()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 50), max_size=60), st.integers(50, 400), st.integers(1, 8))
def test_groups_hold_every_window_once_within_the_budget(lengths, budget, multiple):
    lengths = np.array(lengths, np.int64)
    groups = list(group_by_length(lengths, budget, multiple=multiple))
    assert sorted(row for group in groups for row in group) == list(range(len(lengths)))
    assert all(len(group) * lengths[group].max() <= budget for group in groups)


@pytest.mark.parametrize("device", DEVICES)
def test_torch_and_the_eight_bit_network_find_the_same(batch, device):
    exact, quick = found(in_torch(device), batch), found(Tagger.load(EMR, "cpu"), batch)
    assert len(exact) > 30
    assert exact.keys().tolist() == quick.keys().tolist()
    assert exact.confidence == pytest.approx(quick.confidence, abs=0.06)


@pytest.mark.parametrize("field", ["words", "matches"])
def test_words_and_ontology_matches_change_the_result(batch, field):
    tagger = Tagger.load(EMR, "cpu")
    blank = {"words": Spans.between(np.arange(len(batch.text) + 1)), "matches": Entities.empty()}
    without = found(tagger, replace(batch, **{field: blank[field]}))
    assert without.confidence.tolist() != found(tagger, batch).confidence.tolist()


def test_similarity_changes_the_result(batch):
    blind = SavedModel(EMR.folder)
    sizes = {"": max(EMR.features.vocabularies["similarity"].values())}
    blind.features = Featuriser({**EMR.features.vocabularies, "similarity": sizes})
    without, whole = (found(Tagger.load(model, "cpu"), batch) for model in (blind, EMR))
    assert without.confidence.tolist() != whole.confidence.tolist()


def test_a_tcm_passage_gives_the_same_alone_and_among_many_notes():
    extractor = medner.load(device="cpu")
    mixed = "患者咳嗽三天，胸部CT未见异常。中医诊断：风寒袭肺证。予麻黄汤加杏仁10g，甘草6g。"
    columns = ["start_char", "mention", "type", "confidence"]
    alone = extractor(mixed)["entities"].select(columns).to_pylist()
    together = extractor([NOTE, NOTE, mixed, NOTE, "", mixed])["entities"]
    assert "麻黄汤" in [row["mention"] for row in alone]
    for document in "25":
        assert together.filter(pc.field("doc_id") == document).select(columns).to_pylist() == alone


def drop_tensor(folder):
    weights = load_file(folder / "weights.safetensors")
    del weights["decoder.bias"]
    save_file(weights, folder / "weights.safetensors")


def from_the_future(folder):
    description = json.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_text(json.dumps(description | {"format_version": 99}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "is not a model"),
        (drop_tensor, "lacks the tensor decoder.bias"),
        (from_the_future, "newer format"),
        (lambda folder: (folder / "vocabularies.json").unlink(), "is damaged"),
        (lambda folder: (folder / "weights.safetensors").write_bytes(b"cut"), "is damaged"),
        (lambda folder: (folder / "gates.onnx").write_bytes(b"cut"), "is damaged"),
    ],
)
def test_a_broken_model_is_refused_on_loading(tmp_path, damage, message):
    damage(shutil.copytree(EMR.folder, tmp_path / "model"))
    with pytest.raises(medner.UsageError, match=message):
        medner.load(tmp_path / "model", device="cpu")


def test_a_model_saved_in_format_1_still_works():
    extractor = medner.load(Path(__file__).parent / "format_1", device="cpu")
    entities = extractor("患者头痛三天，服用布洛芬。")["entities"].select(["mention", "type"])
    assert [tuple(row.values()) for row in entities.to_pylist()] == [
        ("头痛", "症状"),
        ("布洛芬", "药物"),
    ]


def test_asking_for_a_missing_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(devices, "_has_gpu", lambda: False)
    assert devices.resolve("auto") == "cpu"
    with pytest.raises(medner.UsageError, match="--device cpu"):
        medner.load(device="cuda")


def test_tagging_on_the_cpu_imports_neither_beam_nor_torch():
    program = (
        "import sys, medner; medner.load(device='cpu')('咳嗽');"
        "assert not {'apache_beam', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)

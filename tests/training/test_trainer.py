import os
from dataclasses import replace

import pytest
import torch

import medner
from medner.cli.main import main
from medner.model.saved import BUNDLED_MODELS, SavedModel
from medner.training import loop
from medner.training.examples import Corpus, Example
from medner.training.machine import threads_for
from medner.training.recipe import load_recipe
from medner.training.trainer import Training, train
from tests.model.test_tagger import NOTE
from tests.training import toy

TEXT = "患者头痛三天，服用布洛芬。"
ANSWER = [("头痛", "症状"), ("布洛芬", "药物")]
SCHEDULE = {"training.epochs": 12, "training.rate": 0.03, "model.dropout": 0.0}


def job(corpora=None, settings=None, **options):
    recipe = load_recipe("small", toy.QUICK | SCHEDULE | (settings or {}))
    return Training(recipe=recipe, corpora=corpora or [toy.notes()], device="cpu", **options)


def tagged(folder, text=TEXT):
    rows = medner.load(folder, device="cpu")(text)["entities"].to_pylist()
    return [(row["mention"], row["type"]) for row in rows]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    train(job(), folder)
    return folder


def test_a_model_keeps_the_users_labels_and_the_rules_work_with_them(model):
    assert tagged(model) == ANSWER
    rows = medner.load(model, device="cpu")("患者无头痛。")["entities"].to_pylist()
    assert [(row["type"], row["assertion"]) for row in rows] == [("症状", "absent")]


def test_a_model_is_private_and_leaves_no_checkpoints(model):
    assert all(path.is_file() and not path.stat().st_mode & 0o077 for path in model.iterdir())


def test_a_killed_run_resumes_to_the_same_weights(model, tmp_path, monkeypatch):
    epoch, done = loop.Loop._epoch, []

    def dies_once(self, data):
        done.append(self._progress.epoch)
        if done == [0, 1, 2]:
            raise KeyboardInterrupt
        return epoch(self, data)

    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop.Loop, "_epoch", dies_once)
    with pytest.raises(KeyboardInterrupt):
        train(job(), tmp_path)
    train(job(), tmp_path)
    assert done[:5] == [0, 1, 2, 2, 3]
    weights = "weights.safetensors"
    assert (tmp_path / weights).read_bytes() == (model / weights).read_bytes()


def test_a_type_that_a_corpus_does_not_label_is_unknown_there(tmp_path):
    notes = toy.notes()
    train(job([notes.renamed({"症状": ""}), notes.renamed({"药物": ""})]), tmp_path)
    assert tagged(tmp_path) == ANSWER


def test_missing_labels_in_a_partial_corpus_are_not_learned(tmp_path):
    notes = toy.notes()
    blank = replace(notes, examples=[Example(text, []) for text in notes.texts * 2], partial=True)
    train(job([notes, blank]), tmp_path)
    assert tagged(tmp_path) == ANSWER


def test_nested_types_get_layers_of_their_own(tmp_path):
    nested = toy.corpus(*(f"第{n}天{{{{{p}|部位}}痛|症状}}。" for n in range(60) for p in "头腹胸"))
    train(job([nested]), tmp_path)
    assert tagged(tmp_path, "第3天腹痛。") == [("腹痛", "症状"), ("腹", "部位")]


def test_a_teacher_labels_text_for_a_student(model, tmp_path):
    notes = toy.notes()
    one = replace(notes, examples=notes.examples[-1:])
    train(job([one], dev=[notes], unlabelled=notes.texts, teachers=[model]), tmp_path)
    assert tagged(tmp_path) == ANSWER


def test_pretraining_lowers_the_loss_of_guessing_characters(tmp_path, caplog):
    settings = {"training.epochs": 0, "pretraining.epochs": 8}
    with caplog.at_level("INFO", "medner"):
        train(job(settings=settings, unlabelled=toy.notes().texts * 3), tmp_path)
    losses = [record.args[2] for record in caplog.records if record.msg.startswith("epoch")]
    assert losses[-1] < 0.8 * losses[0]


def test_fine_tuning_renames_known_types_adds_new_ones_and_keeps_the_rest(tmp_path):
    notes = toy.notes().renamed({"药物": "用品"})
    notes = replace(notes, examples=[Example(f"{t}诊断为糖尿病。", x) for t, x in notes.examples])
    train(job([notes], {"training.replay": 0.1}, start=BUNDLED_MODELS / "emr"), tmp_path)
    assert {"症状", "用品", "disease"} <= set(SavedModel(tmp_path).scheme.types)
    found = tagged(tmp_path, TEXT + "诊断为高血压。")
    assert {("头痛", "症状"), ("布洛芬", "用品"), ("高血压", "disease")} <= set(found)


def test_a_few_corrections_are_learned_and_little_else_changes(tmp_path):
    marked = ("患者{头晕|symptom}三天，予{星河露|symptom}。", "今日{星河露|symptom}加重。")
    recipe = load_recipe("small", {"training.epochs": 4, "training.pretrained_rate": 2e-3})
    base = BUNDLED_MODELS / "emr"
    corrections = toy.corpus(*marked * 10)
    outcome = train(
        Training(recipe=recipe, corpora=[corrections], start=base, device="cpu"), tmp_path
    )
    assert ("星河露", "symptom") in tagged(tmp_path, "今日星河露加重。")
    before, after = (set(tagged(folder, NOTE)) for folder in (base, tmp_path))
    assert len(before & after) > 0.9 * len(before)
    assert outcome.change.lost < 0.1 * outcome.change.before
    assert "says nothing of others" in str(outcome)
    assert "are gone or changed" in (tmp_path / "README.md").read_text("utf-8")
    assert SavedModel(tmp_path).calibration == SavedModel(base).calibration


def test_a_narrower_network_learns_from_a_donor_and_its_scores(model, tmp_path):
    notes = toy.notes()
    imitation = Corpus.unlabelled("text", notes.texts, model)
    one = replace(notes, examples=notes.examples[-1:])
    settings = {"model.encoder.hidden": 8, "layers": SavedModel(model).scheme.layers}
    train(job([one, imitation], settings, dev=[notes], donor=model), tmp_path)
    assert tagged(tmp_path) == ANSWER


def test_a_donor_of_the_same_shape_gives_its_own_results(model, tmp_path):
    train(job(settings={"training.epochs": 0}, donor=model), tmp_path)
    assert tagged(tmp_path) == ANSWER


@pytest.mark.parametrize(
    ("encoder", "load", "threads"), [("rnn", 0, 1), ("bert", 5, 3), ("bert", 20, 1)]
)
def test_training_takes_only_idle_cores(encoder, load, threads, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.setattr(os, "getloadavg", lambda: (load, 0, 0))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    monkeypatch.setattr(torch, "set_num_threads", (given := []).append)
    with threads_for(encoder):
        assert given == [threads]
    assert given == [threads, 8]


def test_a_folder_with_other_files_is_not_overwritten(model):
    with pytest.raises(medner.UsageError, match="already exists"):
        train(job(), model)


def test_an_unknown_recipe_key_is_named_with_its_line(tmp_path):
    recipe = tmp_path / "own.toml"
    recipe.write_text(
        '[model]\nfeatures = {}\nencoder = { kind = "rnn" }\n\n[training]\nepoks = 3\n'
    )
    with pytest.raises(medner.UsageError, match=r"own\.toml, line 6: training\.epoks: unknown key"):
        load_recipe(str(recipe))


def test_the_train_and_eval_commands(tmp_path, capsys):
    gold = toy.write(toy.notes(), tmp_path / "gold.jsonl")
    out, names = str(tmp_path / "model"), ["--map", "症状=symptom", "--map", "药物="]
    settings = [f"--set={key}={value}" for key, value in (toy.QUICK | SCHEDULE).items()]
    assert main(["train", "small", "--train", gold, "--out", out, *settings, *names]) == 0
    assert main(["eval", gold, "--model", out, "--errors"]) == 0
    printed = capsys.readouterr().out
    assert "Strict F1 66.67" in printed
    assert 'text 1\tmissed\t9\t12\t药物\t"布洛芬"' in printed


def test_a_bundled_model_teaches_under_the_users_names_and_is_credited(tmp_path):
    notes = toy.notes()
    one = replace(notes, examples=notes.examples[-1:])
    train(
        job([one], dev=[notes], unlabelled=notes.texts, teachers=[BUNDLED_MODELS / "emr"]), tmp_path
    )
    assert tagged(tmp_path) == ANSWER
    assert "whose terms apply: emr" in (tmp_path / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--map", "病名=disease"], "--map 病名: the files' labels are 症状, 药物"),
        (["--set", "model.encoder.hidden=0"], "--set: model.encoder.rnn.hidden"),
        (["--dev", "other.jsonl"], "other.jsonl has none of the training labels"),
        (["--teacher", "emr"], "--teacher needs some --unlabelled text"),
    ],
)
def test_a_wrong_call_names_its_cause(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    toy.write(toy.corpus("{甲|name}乙"), tmp_path / "other.jsonl")
    gold = toy.write(toy.notes(), tmp_path / "gold.jsonl")
    assert main(["train", "small", "--train", gold, "--out", "model", *options]) == 2
    assert message in capsys.readouterr().err

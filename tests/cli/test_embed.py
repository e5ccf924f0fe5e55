import random
import stat

import pytest
from gensim.models import KeyedVectors

from medner.cli.main import main

SYMPTOMS = ["恶寒", "发热", "呕吐", "头痛"]
HERBS = ["茯苓", "甘草", "桂枝", "人参"]


@pytest.fixture
def book(tmp_path):
    draw = random.Random(0)
    lines = ("、".join(draw.choices(draw.choice([SYMPTOMS, HERBS]), k=8)) for _ in range(600))
    path = tmp_path / "book.txt"
    path.write_bytes("。 \r\n".join(lines).encode("gb18030"))
    return str(path)


def embed(book, out, *options):
    return main(["embed", book, "--out", str(out), "--workers", "1", *options])


def test_words_in_like_contexts_are_neighbours(book, tmp_path):
    assert embed(book, tmp_path / "out", "--epochs", "30", "--dimension", "16") == 0
    words = KeyedVectors.load_word2vec_format(tmp_path / "out" / "words.vec")
    characters = KeyedVectors.load_word2vec_format(tmp_path / "out" / "characters.vec")
    assert max(words.similarity("恶寒", herb) for herb in HERBS) < words.similarity("恶寒", "呕吐")
    assert characters["寒"].shape == (16,)


def test_files_are_private_and_the_same_for_a_seed(book, tmp_path):
    outputs = []
    for name, seed in ("first", "1"), ("second", "1"), ("third", "2"):
        embed(book, tmp_path / name, "--seed", seed, "--method", "cbow", "--language-model")
        outputs.append({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()})
    assert outputs[0] == outputs[1] != outputs[2]
    assert set(outputs[0]) == {"words.vec", "characters.vec", "characters.arpa"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "first").iterdir()} == {0o600}


def test_wrong_calls_exit_with_2(book, tmp_path, capsys):
    assert embed(str(tmp_path / "missing"), tmp_path / "out") == 2
    assert embed(book, book) == 2
    assert embed(book, tmp_path / "out", "--min-count", "99999") == 2
    assert "Give more text" in capsys.readouterr().err

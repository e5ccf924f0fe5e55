import random

import pytest

from medner.folding import fold
from medner.training.language_model import arpa_lines

CHARACTERS = "太阳病发热恶寒"


@pytest.mark.parametrize("history", ["", "太", "太 阳", "太 阳 病", "寒 寒 恶"])
def test_the_next_characters_probabilities_sum_to_one(tmp_path, history):
    kenlm = pytest.importorskip("kenlm")
    words = random.Random(0).choices(["太阳病", "发热", "恶寒", "。"], k=3000)
    path = tmp_path / "characters.arpa"
    path.write_text("".join(arpa_lines(fold(["".join(words)]).codes)), "utf-8")
    model = kenlm.Model(str(path))

    def score(text):
        return model.score(text, bos=False, eos=False)

    total = sum(10 ** (score(f"{history} {c}") - score(history)) for c in CHARACTERS + "未")
    assert total == pytest.approx(1, abs=0.002)

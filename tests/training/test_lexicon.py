import random

from medner.training.lexicon import mine_lexicon

WORDS = ["恶寒", "茯苓", "桂枝汤", "半身不遂"]


def test_words_are_found_but_not_their_parts_or_chance_pairs():
    draw = random.Random(0)
    vocabulary = [*WORDS, *map(chr, range(0x5100, 0x5280)), *"，。" * 4]
    lexicon = mine_lexicon(["".join(draw.choices(vocabulary, k=60_000))], least_count=50)
    assert {word for word in lexicon if len(word) > 1} == set(WORDS)

"""Word lists for classical text: cue words, parts of speech, and how names are spelled."""

import json
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from medner.bundled import BUNDLED
from medner.folding import fold_terms
from medner.model.features import Vocabulary
from medner.text.lexicon import Lexicon
from medner.text.words import package_folder
from medner.training.material import Material

_PLACES = {"first": slice(1), "middle": slice(1, -1), "last": slice(-1, None)}
_LEAST_NAMES = 3
"""A character is listed for a place if it has that place in so many names."""
_LEAST_SHARE = 0.02
"""For the rules also in this share of all names, since nothing weighs what they add."""
_COMMON_WORD = 50
"""In jieba's counts."""


def cue_words() -> dict[str, list[str]]:
    return tomllib.loads((BUNDLED / "recipes" / "cues.toml").read_text("utf-8"))


def cue_kinds() -> Vocabulary:
    return _memberships(cue_words().values())


def spelling(names: Iterable[str], least_share: float = 0) -> dict[str, list[str]]:
    """The characters that often stand first, in the middle and last in names."""
    longer = [name for name in names if len(name) > 1]
    least = max(_LEAST_NAMES, least_share * len(longer))
    counts = {
        place: Counter("".join(name[part] for name in longer)) for place, part in _PLACES.items()
    }
    return {
        place: sorted(character for character, count in own.items() if count >= least)
        for place, own in counts.items()
    }


def name_characters(material: Material) -> Vocabulary:
    names = {name for label in material.mentions for name in material.names(label)}
    return _memberships([*spelling(names).values(), sorted(n for n in names if len(n) == 1)])


def learn_name_rules(numbers: Sequence[int], material: Material) -> dict[str, object]:
    """The arguments of a `NameRules`."""
    names = {label: _reliable_names(label, material) for label in material.mentions}
    types = {
        label: {"names": sorted(own), **spelling(own, _LEAST_SHARE)} for label, own in names.items()
    }
    return {"numbers": numbers, "cues": cue_words(), "types": types}


def _reliable_names(label: str, material: Material) -> set[str]:
    """Without those that the labellers mostly passed over, as they do 汗 in 发汗."""
    names = sorted(material.names(label))
    lexicon, passed_over = Lexicon(names), np.zeros(len(names), np.int64)
    for part in material.parts:
        if label in part.corpus.types and not part.corpus.partial:
            spans, name = lexicon.every(part.batch.text.codes)
            passed_over += np.bincount(name[~spans.overlaps(part.gold.spans)], minlength=len(names))
    labelled = material.mentions[label]
    return {name for name, count in zip(names, passed_over, strict=True) if count <= labelled[name]}


def parts_of_speech(words: Iterable[str]) -> Vocabulary:
    """For a character, the two main parts that Jiayan lists. For longer words, jieba's tag."""
    listed = json.loads((package_folder("jiayan") / "data" / "char_pos_dict.json").read_bytes())
    tags = {term: "".join(parts[:2]) for term, parts in listed.items() if len(term) == 1}
    wanted = set(words)
    for line in (package_folder("jieba") / "dict.txt").read_text("utf-8").splitlines():
        word, count, tag = line.split()
        if len(word) > 1 and (word in wanted or int(count) >= _COMMON_WORD):
            tags[word] = tag[0]
    numbers = {tag: n for n, tag in enumerate(sorted(set(tags.values())), 1)}
    pairs = zip(tags, fold_terms(list(tags)).to_pylist(), strict=True)
    return {term: numbers[tags[term]] for term, folded in pairs if term == folded}


def _memberships(lists: Iterable[Sequence[str]]) -> Vocabulary:
    """For each term, a bit for each list that holds it."""
    bits: Counter[str] = Counter()
    for number, terms in enumerate(lists):
        bits.update(dict.fromkeys(terms, 1 << number))
    return bits

"""What the readers of a history's plain statements share: where they are, and whose they are."""

import re
from collections.abc import Iterator

import numpy as np

from medner.batch import Batch
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of

_LOOK_BACK = 60
_NOT_OF_THE_PATIENT = ("family_history", "risks", "education", "differential_diagnosis")


def find_words(batch: Batch, rules: RulePack, table: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and list of each word of a table that stands in a note."""
    if batch.is_tcm.all():
        return
    words = rules[table]
    spans, word = words.lexicon.longest(batch.text.codes)
    rows = np.flatnonzero(~batch.is_tcm[batch.text.document_of(spans.start)])
    for row in rows.tolist():
        yield int(spans.start[row]), int(spans.end[row]), words.name_of[words.words[word[row]]]


class Subjects:
    """Tells the patient's own statements from a relative's, and from warnings."""

    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._batch = batch
        self._text = batch.text.string
        self._kinds = [*batch.sections.kind.to_pylist(), None]
        self._words = rules.compiled(_compile_subjects)

    def section_kind(self, at: int) -> str | None:
        return self._kinds[self._batch.section_of(np.array([at]))[0]]

    def is_the_patients(self, at: int) -> bool:
        """The last one named in the sentence is its subject. If nobody is, the section tells."""
        named = [*self._words.finditer(self._text, sentence_start(self._text, at), at)]
        if named and named[-1].lastgroup != "turn":
            return named[-1].lastgroup == "patient"
        return self.section_kind(at) not in _NOT_OF_THE_PATIENT


def sentence_start(text: str, at: int, marks: str = "。;\n") -> int:
    """Or as far back as a statement can reach."""
    floor = max(at - _LOOK_BACK, 0)
    return max(floor, *(text.rfind(mark, floor, at) + 1 for mark in marks))


def _compile_subjects(rules: RulePack) -> re.Pattern[str]:
    # English words are left out, since a pattern would find them inside others.
    def words(*names: str) -> str:
        listed = (word for name in names for word in rules["cues"][name])
        return any_of(word for word in listed if not word.isascii() and len(word) > 1)

    return re.compile(
        f"(?P<relative>{words('family_before')}(?![及均和、]|体健|健在|已故|代诉|说|[^,]{{0,6}}体健))"
        f"|(?P<patient>{words('patient')}|个人史)|(?P<turn>,(?:否认|既往|过敏史))"
    )

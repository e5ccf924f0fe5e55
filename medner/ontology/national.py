"""Links to the user's tables, checked against the starter's and falling back through them."""

import re
from functools import cached_property

import numpy as np

from medner.ontology.candidates import CORE_SCORE, NAME_SCORE, Candidates, Ranker
from medner.ontology.catalog import Ontology
from medner.ontology.concepts import TYPES, icd_code
from medner.ontology.names import Mentions
from medner.ontology.reranker import Reranker

_NEOPLASM = re.compile(r"C|D[0-4]")
_FILLER = re.compile(r"(?<=^\w\d\d)\.?X.*|(?<=\.\d)00$|(?<=^\d\d\.\d\d)00$")


class Tables:
    """A table may make a link finer, but never loses one that the starter makes alone."""

    def __init__(self, ontology: Ontology, reranker: Reranker) -> None:
        self._ontology = ontology
        self._with_tables = Ranker(ontology, reranker)
        self._starter = Ranker(ontology.starter, reranker)
        self.preferences, self.is_sure = self._with_tables.preferences, self._with_tables.is_sure
        self._first_of_starter = int(ontology.is_added.sum())
        self._codes = [*map(icd_code, ontology.concepts["concept_id"].to_pylist())]

    def __call__(self, mentions: Mentions) -> Candidates:
        found = self._with_tables(mentions)
        sure = found[self.is_sure(found)]
        links: dict[int, tuple[int, float]] = dict(
            zip(sure.mention.tolist(), zip(sure.concept, sure.score, strict=True), strict=True)
        )

        # The starter knows none of the user's own types.
        known_types = np.minimum(mentions.type, len(TYPES) - 1)
        plain = self._starter(Mentions(mentions.terms, known_types, mentions.in_tcm))
        plain = plain[self._starter.is_sure(plain)]
        concept = plain.concept + self._first_of_starter
        stands = [
            mention not in links or not self._improves(*links[mention], on)
            for mention, on in zip(plain.mention.tolist(), concept.tolist(), strict=True)
        ]
        national = np.array([*map(self._national, concept)], np.int64)
        score = np.where(national == concept, plain.score, np.minimum(plain.score, CORE_SCORE))
        fallbacks = Candidates(plain.mention, national, score)[np.array(stands, bool)]
        return Candidates.concat([found[~np.isin(found.mention, fallbacks.mention)], fallbacks])

    def _improves(self, concept: int, score: float, on: int) -> bool:
        """Whether the link to `concept` is to be taken over the starter's link."""
        if not self._ontology.is_added[concept]:
            return False
        code, starter_code = self._codes[concept], self._codes[on]
        if code is None:
            return True
        if self.preferences.type[on] == TYPES.index("symptom"):
            # A table files 包块 under neoplasms, though the text has not said that it is one.
            return code.startswith("R") or (score == NAME_SCORE and not _NEOPLASM.match(code))
        return score == NAME_SCORE or starter_code is None or code[:3] == starter_code[:3]

    def _national(self, concept: int) -> int:
        """The table's entry with a starter concept's name, code or category, else that concept."""
        namesake = int(self._with_tables.stand_in[concept])
        is_symptom = self.preferences.type[concept] == TYPES.index("symptom")
        if self._improves(namesake, CORE_SCORE if is_symptom else NAME_SCORE, concept):
            return namesake
        code = self._codes[concept]
        if code is None:
            return concept
        category = code.partition(".")[0]
        tried = (code, f"{code}.9", f"{category}.9" if code.endswith(".9") else code, category)
        return next((self._entries[c] for c in tried if c in self._entries), concept)

    @cached_property
    def _entries(self) -> dict[str, int]:
        """Each code's general entry. National tables pad it: I10.x00, I48.900 and 47.0100."""
        entries: dict[str, int] = {}
        added = [row for row in range(self._first_of_starter) if self._codes[row]]
        # A padded code is one that can be reported, so it comes before the bare one.
        for row in sorted(added, key=lambda row: not str(self._codes[row]).endswith("00")):
            entries.setdefault(_FILLER.sub("", str(self._codes[row])), row)
        return entries

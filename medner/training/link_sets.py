"""The public CHIP sets of terms with their concepts, and how links to them are scored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medner.folding import fold_terms

TABLES = {"diagnoses": "linking/icd10_beijing_v601.tsv", "procedures": "ontology/icd9cm3.tsv"}


@dataclass(frozen=True, slots=True)
class LabelledTerm:
    text: str
    names: frozenset[str]
    """Of the gold concepts, folded."""
    codes: frozenset[str]

    def accepts(self, concept_id: str, folded_name: str) -> bool:
        return concept_id in self.codes or folded_name in self.names


@dataclass(frozen=True, slots=True)
class LinkScores:
    terms: int
    top_1: float
    linked: float
    precision: float


def read_link_set(data: Path, name: str, *, held_out: bool) -> list[LabelledTerm]:
    """Every fifth line of the set, or the other four fifths."""
    lines = (data / "linking" / f"{name}.jsonl").read_text("utf-8").splitlines()
    terms = []
    for record in (json.loads(line) for n, line in enumerate(lines, 1) if (n % 5 == 0) == held_out):
        concepts = record["concepts"]
        # Some names keep the quotes of a CSV file, and several procedures are joined by a bar.
        names = [part for concept in concepts for part in concept["name"].strip('"').split("|")]
        codes = frozenset(code for concept in concepts for code in concept["codes"])
        terms.append(LabelledTerm(record["text"], frozenset(fold_terms(names).to_pylist()), codes))
    return terms


def score_links(terms: Sequence[LabelledTerm], links: Sequence[Mapping[str, Any]]) -> LinkScores:
    """Over the terms with one gold concept, even where the table lacks it."""
    rows = [(term, link) for term, link in zip(terms, links, strict=True) if len(term.names) == 1]
    right = [is_right(term, link) for term, link in rows]
    made = [hit for hit, (_, link) in zip(right, rows, strict=True) if link["concept_id"]]
    return LinkScores(
        len(rows), sum(right) / len(rows), len(made) / len(rows), sum(made) / max(len(made), 1)
    )


def is_right(term: LabelledTerm, link: Mapping[str, Any]) -> bool:
    """Whether the first candidate is a gold concept."""
    return any(
        term.accepts(best["concept_id"], fold_terms([best["concept_name"]])[0].as_py())
        for best in link["candidates"][:1]
    )

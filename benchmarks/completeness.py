"""How much of what a text says the whole extractor finds, by labels/guideline.md.

python -m benchmarks.completeness DATA_DIR [--part test] [--passages FILE...] [--model emr=DIR]

A FILE is JSON Lines with `text`, `entities` and, for classics, `treats` as pairs of mentions. In
notes a finding's label is its status: present, absent or other.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from medner.extractor import Extractor
from medner.settings import Settings, model_settings
from medner.training.bundled import labels, tcm
from medner.training.bundled.labels import Mention, Passage
from medner.training.bundled.material import read_as

FINDINGS = ("disease", "symptom", "syndrome", "cause", "pulse", "tongue", "sign")
THERAPIES = ("drug", "herb", "formula", "procedure")
STATUSES = ("present", "absent", "other")


class Count(NamedTuple):
    right: int
    found: int
    gold: int

    @classmethod
    def total(cls, counts: Iterable["Count"]) -> "Count":
        return cls(*map(sum, zip(*counts, strict=True)))

    @property
    def f1(self) -> float:
        return 200 * self.right / max(self.found + self.gold, 1)

    def __str__(self) -> str:
        precision, recall = (100 * self.right / max(n, 1) for n in (self.found, self.gold))
        return f"P {precision:.1f}  R {recall:.1f}  F1 {self.f1:.1f}  of {self.gold:,}"


def extract(extractor: Extractor, texts: Sequence[str]) -> list[Passage]:
    """The extractor's answer, in the form of our labels."""
    tables = extractor(texts)
    mentions: dict[str, list[Mention]] = defaultdict(list)
    treats, place = defaultdict(list), {}
    for row in tables["entities"].to_pylist():
        own = mentions[row["doc_id"]]
        is_plain = row["assertion"] in STATUSES and row["subject"] in ("patient", None)
        place[row["entity_id"]] = len(own)
        status = row["assertion"] if is_plain else "other"
        own.append(Mention(row["start_char"], row["end_char"], row["type"], status))
    for row in tables["relations"].to_pylist():
        if row["type"] == "treats":
            treats[row["doc_id"]].append((place[row["head_id"]], place[row["tail_id"]]))
    return [Passage("", text, mentions[str(n)], treats[str(n)]) for n, text in enumerate(texts)]


def overlap(one: Mention, other: Mention) -> int:
    return max(min(one.end, other.end) - max(one.start, other.start), 0)


def paired(gold: Passage, found: Passage, types: Collection[str]) -> list[tuple[Mention, Mention]]:
    """Overlapping mentions, one to one, the largest overlaps first. An exam may be a sign."""
    wanted = {*types, "exam"} if "sign" in types else types
    candidates = [
        (g, f)
        for g in gold.mentions
        if g.type in types
        for f in found.mentions
        if f.type in wanted and overlap(g, f)
    ]
    pairs, used_gold, used_found = [], set(), set()
    for g, f in sorted(candidates, key=lambda pair: (pair[1].type == "exam", -overlap(*pair))):
        if g not in used_gold and f not in used_found:
            pairs.append((g, f))
            used_gold.add(g)
            used_found.add(f)
    return pairs


def by_overlap(gold: Passage, found: Passage, types: Collection[str]) -> Count:
    """An exam counts only where it is a labelled sign: most, such as 体温, are no findings."""
    pairs = paired(gold, found, types)
    signs = sum(f.type not in types for _, f in pairs)
    in_found, in_gold = (sum(m.type in types for m in p.mentions) for p in (found, gold))
    return Count(len(pairs), in_found + signs, in_gold)


def strictly(gold: Passage, found: Passage, name: str) -> Count:
    wanted, given = ({m[:2] for m in p.mentions if m.type == name} for p in (gold, found))
    return Count(len(wanted & given), len(given), len(wanted))


def treats(gold: Passage, found: Passage) -> Count:
    """Distinct pairs of terms. A found mention takes the term of the label that it overlaps."""
    kinds = (FINDINGS, ("herb", "formula", "acupoint"))
    label_of = {f: g for types in kinds for g, f in paired(gold, found, types)}

    def terms(passage: Passage) -> set[tuple[str, ...]]:
        pairs = ([passage.mentions[n] for n in pair] for pair in passage.treats)
        return {tuple(gold.text[slice(*label_of.get(m, m)[:2])] for m in pair) for pair in pairs}

    wanted, given = terms(gold), terms(found)
    return Count(len(wanted & given), len(given), len(wanted))


def score_classics(extractor: Extractor, passages: Sequence[Passage]) -> dict[str, Count]:
    both = [*zip(passages, extract(extractor, [p.text for p in passages]), strict=True)]
    return {
        "findings": Count.total(by_overlap(*pair, FINDINGS) for pair in both),
        "herbs, strict": Count.total(strictly(*pair, "herb") for pair in both),
        "formulas, strict": Count.total(strictly(*pair, "formula") for pair in both),
        "effects": Count.total(by_overlap(*pair, ["effect"]) for pair in both),
        "treats": Count.total(treats(*pair) for pair in both),
    }


def score_notes(extractor: Extractor, passages: Sequence[Passage]) -> dict[str, object]:
    both = [*zip(passages, extract(extractor, [p.text for p in passages]), strict=True)]
    agree = Counter(g.status == f.status for pair in both for g, f in paired(*pair, FINDINGS))
    return {
        "findings": Count.total(by_overlap(*pair, FINDINGS) for pair in both),
        "their status": f"{100 * agree[True] / max(agree.total(), 1):.1f}% right",
        "drugs and operations": Count.total(by_overlap(*pair, THERAPIES) for pair in both),
    }


def peoples_labels(extractor: Extractor, data: Path) -> dict[str, object]:
    """Recall alone, since these sets leave many findings unlabelled."""
    evahan = read_as(data / "tcm/evahan/dev.jsonl", **tcm.EVAHAN).examples
    places = [[[Mention(*x)] for x in found if x.type in FINDINGS] for _, found in evahan]
    cases = records(data / "tcm/cases/dev.jsonl")
    learned = {p.text for p in labels.real_notes(data, "train")}
    events = records(data / "emr/cdee/train.jsonl")[::5]  # as our dev and test labels
    events = [record for record in events if record["text"] not in learned]
    return {
        "EvaHan's findings": recall(extractor, [e.text for e in evahan], places),
        "tcm/cases": recall_of_terms(extractor, {r["text"]: r["findings"] for r in cases}),
        "emr/cdee": recall_of_terms(
            extractor, {r["text"]: [e["core_name"] for e in r["events"]] for r in events}
        ),
    }


def recall_of_terms(extractor: Extractor, terms: dict[str, list[str]]) -> str:
    places = [
        [at for term in set(own) if term and (at := occurrences(text, term))]
        for text, own in terms.items()
    ]
    return recall(extractor, list(terms), places)


def recall(extractor: Extractor, texts: list[str], places: list[list[list[Mention]]]) -> str:
    """Each label has some places, and is recalled if a finding or an exam overlaps any."""
    hits = Counter(
        any(overlap(p, m) for p in own for m in found.mentions if m.type in (*FINDINGS, "exam"))
        for found, wanted in zip(extract(extractor, texts), places, strict=True)
        for own in wanted
    )
    return f"R {100 * hits[True] / hits.total():.1f}  of {hits.total():,}"


def occurrences(text: str, term: str) -> list[Mention]:
    return [Mention(n, n + len(term), "") for n in range(len(text)) if text.startswith(term, n)]


def records(path: Path) -> list[dict]:
    return [*map(json.loads, path.read_bytes().splitlines())]


def read_passage(record: dict) -> Passage:
    text = record["text"]
    mentions = [
        Mention(e["start"], e["end"], *(("symptom", name) if name in STATUSES else (name,)))
        for e in record["entities"]
        for name in [e["label"]]
    ]
    index = {text[m.start : m.end]: n for n, m in enumerate(mentions)}
    pairs = [(index[a], index[b]) for a, b in record.get("treats", ()) if {a, b} <= index.keys()]
    return Passage("", text, mentions, pairs)


def show(title: str, scores: Mapping[str, object]) -> None:
    for name, score in scores.items():
        print(f"{title:20}{name:22}{score}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="dev")
    parser.add_argument("--passages", type=Path, nargs="+", default=[], metavar="FILE")
    parser.add_argument("--model", action="append", default=[])
    options = parser.parse_args()
    extractor = Extractor(Settings(**model_settings(options.model)))
    show("Classics", score_classics(extractor, labels.classics(options.data, options.part)))
    show("Real notes", score_notes(extractor, labels.real_notes(options.data, options.part)))
    show("Invented notes", score_notes(extractor, labels.invented_notes(options.part)))
    show("People's labels", peoples_labels(extractor, options.data))
    for path in options.passages:
        rows = records(path)
        score = score_classics if "treats" in rows[0] else score_notes
        show(path.name, score(extractor, [*map(read_passage, rows)]))


if __name__ == "__main__":
    main()

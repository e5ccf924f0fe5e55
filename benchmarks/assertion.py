"""Score assertion, subject and temporality on given spans, so that no tagger is involved.

    python -m benchmarks.assertion DATA_DIR [--held-out] [--errors]

The files in data/ are model-labelled. A line is a profile, a tab, and a text with marks such as
{咳嗽|symptom absent family}. A mention without labels is present, the patient's, and current.
The findings of labels/ have only a status: present, absent or other.
"""

import argparse
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from medner.entities import Entities, Origin
from medner.rules.clinical import annotate_meaning
from medner.rules.files import load_rules
from medner.rules.pack import RulePack
from medner.settings import Profile
from medner.spans import Spans
from medner.text.note_sections import Headings, add_note_sections
from medner.text.segmentation import as_documents, segment
from medner.training.bundled import labels as labelled

SETS = Path(__file__).parent / "data"
LABELS = ("absent", "possible", "conditional", "family", "past")
FINDINGS = ("disease", "symptom", "sign", "syndrome", "cause", "pulse", "tongue")
THERAPIES = ("drug", "procedure", "treatment")
IDENTIFIERS = ("name", "number", "contact", "place", "organisation", "date")
_MARK = re.compile(r"\{([^|]+)\|([^}]+)\}")


class Mention(NamedTuple):
    start: int
    end: int
    type: str
    labels: frozenset[str]


@dataclass(frozen=True)
class Example:
    profile: Profile
    text: str
    mentions: list[Mention]


def read_marked(path: Path) -> Iterator[Example]:
    for line in path.read_text("utf-8").splitlines():
        profile, marked = line.split("\t")
        mentions = []
        for mark in _MARK.finditer(marked):
            start = len(_MARK.sub(r"\1", marked[: mark.start()]))
            kind, *labels = mark[2].split()
            mentions.append(Mention(start, start + len(mark[1]), kind, frozenset(labels)))
        yield Example(cast(Profile, profile), _MARK.sub(r"\1", marked), mentions)


def read_public(path: Path) -> Iterator[Example]:
    """The HIT sample, with its own type names. Only mentions that have an assertion count."""
    for record in map(json.loads, path.read_text("utf-8").splitlines()):
        mentions = [
            Mention(entity["start"], entity["end"], entity["label"], frozenset([assertion]))
            for entity in record["entities"]
            if (assertion := entity.get("assertion"))
        ]
        yield Example("emr", record["text"], sorted(mentions, key=lambda m: (m.start, -m.end)))


def predict(example: Example, rules: RulePack) -> list[set[str]]:
    batch = segment(as_documents([example.text]), profile=example.profile)
    batch = add_note_sections(batch, Headings(rules["headings"].lists))
    starts, ends, names, _ = zip(*example.mentions, strict=True)
    spans = batch.text.from_source(Spans(np.array(starts), np.array(ends)))
    type_names, types = np.unique(names, return_inverse=True)
    entities = Entities.of(spans, types, type_names.tolist(), Origin.MODEL)
    columns = annotate_meaning(replace(batch, entities=entities), rules).columns
    values = (columns[name].to_pylist() for name in ("assertion", "subject", "temporality"))
    return [set(row) for row in zip(*values, strict=True)]


def report(name: str, examples: list[Example], labels: tuple[str, ...], *, errors: bool) -> None:
    rules = load_rules()
    rows = [
        (example, mention, found)
        for example in examples
        for mention, found in zip(example.mentions, predict(example, rules), strict=True)
    ]
    print(f"\n{name}: {len(rows)} mentions\n{'':12} {'gold':>5} {'P':>6} {'R':>6} {'F1':>6}")
    for label in labels:
        gold = np.array([label in mention.labels for _, mention, _ in rows])
        found = np.array([label in found for *_, found in rows])
        right = 100 * (gold & found).sum()
        precision, recall = right / max(found.sum(), 1), right / max(gold.sum(), 1)
        f1 = 2 * right / max(gold.sum() + found.sum(), 1)
        print(f"{label:12} {gold.sum():5} {precision:6.1f} {recall:6.1f} {f1:6.1f}")
        for row in np.flatnonzero(gold != found) if errors else ():
            text, (start, end, *_) = rows[row][0].text, rows[row][1]
            context = f"{text[max(start - 20, 0) : start]}[{text[start:end]}]{text[end : end + 20]}"
            print(f"    {'missed' if gold[row] else 'false '} {context!r}")


def report_statuses(name: str, passages: list[labelled.Passage]) -> None:
    rules = load_rules()
    is_right: dict[tuple[str, ...], list[bool]] = {FINDINGS: [], THERAPIES: []}
    for passage in passages:
        gold = sorted(mention for mention in passage.mentions if mention.type not in IDENTIFIERS)
        given = [Mention(m.start, m.end, m.type.replace("sign", "exam"), frozenset()) for m in gold]
        found = predict(Example("emr", passage.text, given), rules) if given else []
        for mention, labels in zip(gold, found, strict=True):
            plain = labels & {"present", "absent"} if "patient" in labels else set()
            for types, own in is_right.items():
                own += [mention.status == min(plain, default="other")] * (mention.type in types)
    shares = (f"{100 * np.mean(own):.1f}% of {len(own):,}" for own in is_right.values())
    print("\n{}: the status is right for {} findings, and {} therapies".format(name, *shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds emr/assertion")
    parser.add_argument(
        "--held-out", action="store_true", help="also score the sets not to tune on"
    )
    parser.add_argument("--errors", action="store_true", help="list the errors on the dev half")
    arguments = parser.parse_args()
    report("dev half", [*read_marked(SETS / "assertion_dev.tsv")], LABELS, errors=arguments.errors)
    part = "test" if arguments.held_out else "dev"
    report_statuses(f"invented notes, {part}", labelled.invented_notes(part))
    report_statuses(f"real notes, {part}", labelled.real_notes(arguments.data, part))
    if arguments.held_out:
        held_out = read_marked(SETS / "assertion_held_out.tsv")
        report("held-out half", [*held_out], LABELS, errors=False)
        public = read_public(arguments.data / "emr" / "assertion" / "dev.jsonl")
        report("public sample", [*public], ("absent", "possible"), errors=False)


if __name__ == "__main__":
    main()

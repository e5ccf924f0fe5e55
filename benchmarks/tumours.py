"""Scores the tumours table on CCKS-2019's imaging reports, by exact strings.

    python -m benchmarks.tumours DATA_DIR dev|held-out [--errors]

The reports of the hospital that the evaluation tested on are split in two, by line. `dev` has one
half, `held-out` the other, and `other` the reports from elsewhere, which served development too.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import medner

FIELDS = ("primary_site", "size", "metastasis")


def main(data: Path, part: str, show_errors: bool) -> None:
    lines = (data / "emr/tumours/train.jsonl").read_text("utf-8").splitlines()
    reports = [json.loads(line) for line in lines]
    target = [report for report in reports if report["target_hospital"]]
    others = [report for report in reports if not report["target_hospital"]]
    reports = {"dev": target[::2], "held-out": target[1::2], "other": others}[part]

    found = defaultdict(set)
    for row in medner.load()([report["text"] for report in reports])["tumours"].to_pylist():
        is_primary = row["role"] == "primary"
        found[int(row["doc_id"]), "primary_site" if is_primary else "metastasis"].add(row["site"])
        found[int(row["doc_id"]), "size"].add(row["size_text"] if is_primary else None)

    counts: Counter[tuple[str, str]] = Counter()
    for number, report in enumerate(reports):
        for field in FIELDS:
            gold, given = {value.strip() for value in report[field]}, found[number, field] - {None}
            for name in (field, "all"):
                counts[name, "right"] += len(gold & given)
                counts[name, "gold"] += len(gold)
                counts[name, "given"] += len(given)
            if show_errors and gold != given:
                print(report["id"], field, "missed", gold - given, "extra", given - gold)
    for name in (*FIELDS, "all"):
        right, gold_count, given_count = (counts[name, kind] for kind in ("right", "gold", "given"))
        scores = right / given_count, right / gold_count, 2 * right / (gold_count + given_count)
        print(name, "precision {:.1%}, recall {:.1%}, F1 {:.1%}".format(*scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], "--errors" in sys.argv)

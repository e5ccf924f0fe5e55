"""The codes of the diagnoses table in real notes: how many rows get one, and how many are right.

    python -m benchmarks.coding DATA_DIR

benchmarks/data/coding.jsonl has a random sample of coded rows, as offsets, each with the ICD-10
categories that were judged right for it. The judgements are model-labelled.
"""

import json
import sys
from pathlib import Path

import pyarrow as pa

from medner.extractor import Extractor
from medner.schemas import DOCUMENTS, make_table
from medner.settings import Settings

JUDGED = Path(__file__).parent / "data/coding.jsonl"


def diagnoses(data: Path) -> pa.Table:
    """With the column `is_national`."""
    files = sorted((data / "emr/unlabelled").glob("*.jsonl"))
    notes = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    notes = [note for note in notes if "诊断" in note["text"] or "印象" in note["text"]]
    columns = {"doc_id": [note["id"] for note in notes], "text": [note["text"] for note in notes]}
    extractor = Extractor(Settings(codes=(data / "ontology/icd10.tsv",)))
    rows = extractor.extract(make_table(DOCUMENTS, columns))["diagnoses"]
    national = set(extractor.concepts.filter(extractor.ontology.is_added)["concept_id"].to_pylist())
    return rows.append_column(
        "is_national", [[code in national for code in rows["code"].to_pylist()]]
    )


def main(data: Path) -> None:
    rows = diagnoses(data).to_pylist()
    code_at = {
        (row["doc_id"], row["start_char"]): row["code"] for row in rows if row["is_national"]
    }
    print(f"{len(rows):,} diagnoses, {len(code_at) / len(rows):.1%} with a national code")

    judged = [json.loads(line) for line in JUDGED.read_text("utf-8").splitlines()]
    right = [
        code[:3] in row["categories"]
        for row in judged
        if (code := code_at.get((row["id"], row["start"])))
    ]
    print(
        f"{len(right)} of {len(judged)} judged rows are coded, "
        f"{sum(right) / len(right):.1%} in a right category"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

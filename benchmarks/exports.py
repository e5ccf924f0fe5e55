"""Time and peak memory of each export and of the report, on a synthetic output.

python -m benchmarks.exports --entities 10000000
"""

import argparse
import shutil
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow.parquet as pq

from benchmarks.processes import timed
from medner.schemas import make_table
from medner.tables.manifest import MANIFEST, Counts, Manifest
from medner.tabulate.registry import SCHEMAS

COMMANDS = {
    "neo4j": "export --to neo4j",
    "rdf": "export --to rdf",
    "omop": "export --to omop",
    "omop, snippets": "export --to omop --with-text",
    "label-studio": "export --to label-studio --least-confident",
    "brat": "export --to brat",
    "report": "report",
}
PART = 100_000
"""Entities in a file. Every tenth file is one book, and the others hold notes of 50 entities."""

# An entity is nine characters. A third are unlinked, with a long tail of terms.
ROWS = """
CREATE OR REPLACE TABLE entities AS
WITH places AS (
    SELECT n, left(md5((n - n % $size)::VARCHAR), 16) AS doc_id, n % $size * 9 AS start_char,
        start_char + 4 AS end_char, floor(pow(1e6, hash(n) % 9973 / 9973))::INT AS word,
        if($book, if(n % 10 = 0, 'formula', 'herb'), ['symptom', 'body_part', 'disease'][n % 3 + 1])
            AS type
    FROM range($first, $first + $count) AS numbers(n)
)
SELECT *, concat_ws(':', doc_id, start_char, end_char, type) AS entity_id,
    '上腹' || chr(19968 + word % 1000) || chr(19968 + word // 1000) AS mention, mention AS term,
    hash(n, 1) % 100 / 100 AS confidence, '现病史' AS section,
    if(hash(n, 2) % 4 = 0, 'absent', 'present') AS assertion, 'patient' AS subject,
    'current' AS temporality, if(word < 10000, 'C:' || word, NULL) AS concept_id,
    if(word < 10000, term, NULL) AS concept_name, if(word < 10000, 'own', NULL) AS ontology
FROM places;
"""
QUERIES = {
    "entities": "FROM entities",
    "documents": """
        SELECT doc_id, 'in/' || doc_id AS source,
            string_agg(mention || '，无不适。' ORDER BY n) AS text,
            if(bool_or(type = 'herb'), doc_id, NULL) AS title,
            if(title IS NULL, 'emr', 'tcm') AS profile,
            if(title IS NULL, 'p' || min(n) // 250, NULL) AS patient_id,
            MAP {'dynasty': if(title IS NULL, NULL, '清')} AS meta
        FROM entities GROUP BY doc_id ORDER BY min(n)
    """,
    "sections": """
        SELECT doc_id, start_char, start_char + 900 AS end_char, ['卷', term] AS path,
            'chapter' AS kind
        FROM entities WHERE type = 'formula' AND n % 100 = 0
    """,
    "relations": """
        SELECT h.doc_id, h.entity_id AS head_id, t.entity_id AS tail_id,
            if(t.type = 'herb', 'contains', 'located_in') AS type,
            concat_ws(':', head_id, 'related', t.start_char, t.end_char, t.type) AS relation_id
        FROM entities t JOIN entities h
            ON h.doc_id = t.doc_id AND h.n = t.n - if(t.type = 'herb', t.n % 10, 1)
        WHERE t.type IN ('herb', 'body_part')
    """,
    "concepts": """
        SELECT DISTINCT concept_id, concept_name, ontology FROM entities WHERE concept_id NOTNULL
    """,
    "rejects": "SELECT '' AS source WHERE false",
}


def write_output(folder: Path, entities: int) -> None:
    database = duckdb.connect(config={"threads": 1})
    files: dict[str, dict[str, int]] = {table: {} for table in QUERIES}
    for part, first in enumerate(range(0, entities, PART)):
        book, count = part % 10 == 1, min(PART, entities - first)
        database.execute(
            ROWS, {"first": first, "count": count, "book": book, "size": PART if book else 50}
        )
        for table, query in QUERIES.items():
            if part == 0 or table not in ("concepts", "rejects"):
                rows = database.sql(query).to_arrow_table()
                columns = dict(zip(rows.column_names, rows.columns, strict=True))
                (folder / table).mkdir(parents=True, exist_ok=True)
                path = folder / table / f"{part}.parquet"
                pq.write_table(make_table(SCHEMAS[table], columns), path, row_group_size=30_000)
                files[table][path.name] = len(rows)
    manifest = Manifest(
        finished=datetime.now(UTC),
        counts=Counts.model_validate({}),
        rows={table: sum(sizes.values()) for table, sizes in files.items()},
        generation=1,
        key=None,
        fingerprints={},
        files=files,
        previous=None,
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    print(", ".join(f"{count:,} {table}" for table, count in manifest.rows.items()))


def measure(name: str, tables: Path, scratch: Path) -> None:
    out = scratch / ("report.html" if name == "report" else "out")
    timing = timed("medner", *COMMANDS[name].split(), str(tables), "--out", str(out))
    size = sum(path.stat().st_size for path in scratch.rglob("*") if path.is_file())
    seconds, cpu, peak = timing
    print(f"{name:16}{seconds:8.1f}{cpu:8.1f}{peak:9.0f}{size / 1e6:12.1f}", flush=True)
    shutil.rmtree(scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", type=int, default=1_000_000)
    parser.add_argument("--tables", type=Path, help="a run's output, to measure instead")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        tables = options.tables or Path(folder, "tables")
        if not options.tables:
            write_output(tables, options.entities)
        print(f"{'':16}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'written MB':>12}")
        for name in options.only:
            measure(name, tables, Path(folder, "scratch"))


if __name__ == "__main__":
    main()

"""Exports the published contracts: `python -m medner.contract DIR`."""

import json
import sys
from pathlib import Path

import pyarrow as pa

from medner.job import Job
from medner.tables.manifest import FORMAT_VERSION, Manifest
from medner.tabulate.registry import SCHEMAS


def contracts() -> dict[str, str]:
    """By file name: each table's columns, and JSON Schemas of the job file and the manifest."""
    job = Job.model_json_schema()
    del job["required"]  # The command line may supply them.
    documents = {f"{name}.json": _table(name, schema) for name, schema in SCHEMAS.items()} | {
        "job.schema.json": job,
        "manifest.schema.json": Manifest.model_json_schema(mode="serialization"),
    }
    return {name: json.dumps(content, indent=2) + "\n" for name, content in documents.items()}


def export(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contracts().items():
        (folder / name).write_text(content, "utf-8")


def _table(name: str, schema: pa.Schema) -> dict[str, object]:
    columns = [{"name": field.name, "type": str(field.type)} for field in schema]
    return {"table": name, "format_version": FORMAT_VERSION, "columns": columns}


if __name__ == "__main__":
    export(Path(sys.argv[1]))

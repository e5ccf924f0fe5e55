"""From a run's output to another tool's files."""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

from medner.errors import UsageError
from medner.exports import rdf
from medner.exports.brat import write_brat
from medner.exports.database import open_database
from medner.exports.fhir.writing import write_fhir
from medner.exports.label_studio import write_label_studio
from medner.exports.naming import titles_of
from medner.exports.neo4j import write_neo4j
from medner.exports.omop import write_omop
from medner.exports.publishing import new_file, new_folder
from medner.tables.output import open_output


def export(
    folder: str | Path, *, to: str, out: str | Path, book: Sequence[str] = (), **options: Any
) -> None:
    """Do what `medner export` does. `options` are its flags, such as `with_text=True`."""
    out = Path(out)
    writers: dict[str, Callable[..., None]] = {
        "neo4j": write_neo4j,
        "rdf": rdf.write_rdf,
        "fhir": write_fhir,
        "omop": partial(write_omop, earlier=out),
        "label-studio": write_label_studio,
        "brat": write_brat,
    }
    if to not in writers:
        raise UsageError(f"--to {to} is not a format. Choose from {', '.join(writers)}.")
    for name in options.keys() - signature(writers[to]).parameters.keys():
        raise UsageError(f"--{name.replace('_', '-')} does not apply to --to {to}. Leave it out.")
    if book and to not in ("neo4j", "rdf"):
        raise UsageError(f"--book does not apply to --to {to}. Leave it out.")
    output = open_output(folder)
    is_file = to == "rdf" and out.suffix.lower() in rdf.SUFFIXES
    with (
        new_file(out) if is_file else new_folder(out, kind=to) as draft,
        open_database(output, scratch=draft.parent) as database,
    ):
        if book:
            is_wanted = "title IN $titles AND doc_id IN (SELECT doc_id FROM book_documents)"
            database.keep_documents(is_wanted, titles=titles_of(database, book))
        writers[to](database, draft, **options)

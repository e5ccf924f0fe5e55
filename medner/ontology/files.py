"""A user's ontology file, read by its format."""

from pathlib import Path

import pyarrow as pa

from medner.errors import UsageError
from medner.ontology.concepts import MalformedError, make_concepts
from medner.ontology.obo import read_obo
from medner.ontology.rdf import read_rdf
from medner.ontology.spreadsheets import read_table
from medner.sources.records import UnreadableError

_READERS = {
    ".obo": read_obo,
    **dict.fromkeys((".owl", ".owx", ".rdf", ".skos", ".xml", ".ttl", ".nt"), read_rdf),
}
_UNSUPPORTED = (".json", ".jsonl", ".xls", ".parquet", ".zip", ".gz", ".doc", ".docx", ".pdf")


def read_concepts(path: Path) -> pa.Table:
    """The file's concepts. Their `ontology` is its name without the suffix."""
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise UsageError(
            f"Can't read the ontology {path}: {suffix} is not supported. "
            "Save it as TSV, CSV, xlsx, a word list, OBO, RDF/XML or Turtle."
        )
    try:
        fields = _READERS.get(suffix, read_table)(path)
    except OSError as error:
        raise UsageError(f"Can't read the ontology {path}: {error.strerror}.") from None
    except (MalformedError, UnreadableError) as error:
        raise UsageError(f"Can't read the ontology {path}: {error}") from None
    if not len(fields.get("name", ())):
        raise UsageError(f"The ontology {path} has no concepts. Check that it is the right file.")
    return make_concepts(fields, path.stem)

"""Labelled files to corpora. The format is told from the content."""

import re
from collections.abc import Iterable
from pathlib import Path

from medner.errors import UsageError
from medner.training.corpora.brat import read_brat_document, read_brat_folder
from medner.training.corpora.columns import read_columns
from medner.training.corpora.files import read_text
from medner.training.corpora.json_records import parse_records, read_records
from medner.training.corpora.label_studio import is_task, read_tasks
from medner.training.examples import Corpus, Example

# More than the bracket, which could be the first token of a file of columns.
_JSON_START = re.compile(r'[\s\[]*\{\s*["\']|\s*\[\s*\]\s*$|[\s\[]*\[\s*"[^\n]*",')


def read_corpus(path: Path) -> Corpus:
    """Read a file or a brat folder. A fault in it is a UsageError that names the file and line."""
    examples = (Example(text, list(dict.fromkeys(labels))) for text, labels in _examples(path))
    corpus = Corpus.of(str(path), examples)
    if not corpus.examples:
        raise UsageError(f"{path} holds no labelled text.")
    return corpus


def _examples(path: Path) -> Iterable[Example]:
    if path.is_dir():
        return read_brat_folder(path)
    if path.suffix.lower() == ".ann":
        return [read_brat_document(path)]
    content = read_text(path)
    if path.suffix.lower() not in (".json", ".jsonl") and not _JSON_START.match(content):
        return read_columns(path, content)
    records = list(parse_records(path, content))
    return read_tasks(path, records) if any(map(is_task, records)) else read_records(records)

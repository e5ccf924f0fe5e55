"""What readers take and give: options, parts of files, documents and rejects."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from medner import schemas
from medner.errors import MednerError, UsageError

CHUNK_CHARACTERS = 250_000
_CHUNK_RECORDS = 10_000
_LONGEST_HEADING = 60
_NULLS = frozenset(("null", "(null)", "<null>", "[null]", "\\n", "none", "nan", "<na>", "#n/a"))

ZIP_MEMBER = "zip_member"
"""The key in `meta` that names a document's file inside a zip file."""

POSITIONED_DOCUMENTS = schemas.DOCUMENTS.append(pa.field("position", pa.string()))

Reason = Literal[
    "bad_record",
    "damaged",
    "encrypted",
    "no_key",
    "no_text",
    "no_text_column",
    "not_text",
    "too_large",
    "unreadable",
    "unsupported_format",
]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The fields that the user named. Letter case, width and spaces don't matter."""

    text_columns: tuple[str, ...] = ()
    patient_column: str | None = None
    date_column: str | None = None
    key: str | None = None
    encoding: str | None = None
    """For the files that are not plainly Unicode."""

    def __post_init__(self) -> None:
        if self.encoding is None:
            return
        try:
            b"a".decode(self.encoding, "replace")
        except (LookupError, ValueError):
            raise UsageError(
                f"--encoding {self.encoding} is unknown. Name one such as gb18030 or utf-16-le."
            ) from None
        if codecs.lookup(self.encoding).name in ("gbk", "gb2312"):
            # Files that go by these names hold the characters of their successor too.
            object.__setattr__(self, "encoding", "gb18030")


class Part(NamedTuple):
    """Consecutive records of a file. The default is all of them."""

    first: int = 0
    """How many records (or members of a zip file) come before."""
    stop: int | None = None
    offset: int = 0
    """For a text format, where to seek to reach the first record."""
    line: int = 0
    """For a text format, how many lines come before."""


class ColumnUse(NamedTuple):
    """Names of a table's columns, safe to print."""

    read: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """They hold prose or a section, but went to `meta`."""


class Document(NamedTuple):
    text: str
    position: str = ""
    source: str = ""
    record_id: str | None = None
    patient_id: str | None = None
    date: datetime | None = None
    title: str | None = None
    meta: Sequence[tuple[str, str]] = ()
    warnings: tuple[str, ...] = ()
    columns: ColumnUse = ColumnUse()


class Reject(NamedTuple):
    reason: Reason
    detail: str
    """Never quotes the file's content."""
    position: str = ""
    source: str = ""
    record_id: str | None = None


Record = Document | Reject


class UnreadableError(MednerError):
    """A file's content can't be read any further."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


@dataclass(frozen=True, slots=True)
class Records:
    documents: pa.Table
    """The columns of the documents table, with doc_id and profile null, and `position`."""
    rejects: pa.Table
    columns_read: frozenset[str] = frozenset()
    columns_left_out: frozenset[str] = frozenset()
    """Columns of prose or sections that went to `meta`."""


def collect(records: Iterable[Record]) -> Iterator[Records]:
    """Gather records, of one file or of many, into tables of about CHUNK_CHARACTERS."""
    documents: list[Document] = []
    rejects: list[Reject] = []
    characters = 0
    for record in records:
        if isinstance(record, Document):
            documents.append(record)
            characters += len(record.text)
        else:
            rejects.append(record)
        if characters >= CHUNK_CHARACTERS or len(documents) + len(rejects) >= _CHUNK_RECORDS:
            yield _tables(documents, rejects)
            documents, rejects, characters = [], [], 0
    if documents or rejects:
        yield _tables(documents, rejects)


def join_sections(sections: Iterable[tuple[str, str]]) -> str:
    """One text in which each heading stands on a line of its own, as 【heading】."""
    lines = []
    for heading, content in sections:
        if heading := " ".join(heading.replace("【", "").replace("】", "").split()):
            lines.append(f"【{heading[:_LONGEST_HEADING]}】")
        if content:
            lines.append(content)
    return "\n".join(lines)


def as_string(value: Any) -> str:
    """A typed value as a CSV file would hold it."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def is_null(value: str) -> bool:
    """Whether a value is what database tools write for none."""
    return len(value) < 8 and value.lower() in _NULLS


def _tables(documents: list[Document], rejects: list[Reject]) -> Records:
    uses = {document.columns for document in documents}
    return Records(
        _table(POSITIONED_DOCUMENTS, documents),
        _table(schemas.REJECTS, rejects),
        frozenset(name for use in uses for name in use.read),
        frozenset(name for use in uses for name in use.left_out),
    )


def _table(schema: pa.Schema, rows: Sequence[Record]) -> pa.Table:
    if not rows:
        return schema.empty_table()
    columns = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
    try:
        return schemas.make_table(schema, columns)
    except UnicodeEncodeError:
        return schemas.make_table(schema, {name: _escaped(c) for name, c in columns.items()})


def _escaped(value: Any) -> Any:
    """Spell out lone surrogates, which Arrow refuses. File names that aren't UTF-8 hold them."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return tuple(map(_escaped, value)) if isinstance(value, tuple | list) else value

"""From a file of any format to documents and rejects.

`name` is the file's path or URL: its suffix picks the reader, and it becomes `source`.
`open_file` gives a seekable binary stream, so any file system will do.
"""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from medner.errors import UsageError
from medner.sources import limits
from medner.sources.archives import Allowance, OpenFile, open_gzip, split_zip, zip_members
from medner.sources.decoding import NOT_TEXT
from medner.sources.fields import NoProseError
from medner.sources.formats import is_wanted, original_name, reader_for, splitter_for, suffix_of
from medner.sources.readable import REPLACEMENT, doubt_about, is_misread
from medner.sources.records import (
    ZIP_MEMBER,
    Document,
    Part,
    ReadOptions,
    Record,
    Records,
    Reject,
    UnreadableError,
    collect,
)

__all__ = [
    "Part",
    "ReadOptions",
    "Records",
    "collect",
    "is_wanted",
    "read",
    "read_records",
    "split",
]


def split(
    name: str, open_file: OpenFile, start: Part, options: ReadOptions, *, target_bytes: int
) -> list[Part]:
    """Parts of about `target_bytes`, which together give the same records as `start` does.

    That is the whole file, or the last part from an earlier split of a text format.
    """
    suffix = suffix_of(name)
    splitter = split_zip if suffix == "zip" else splitter_for(suffix)
    if splitter is None:
        return [Part()]
    try:
        with open_file() as stream:
            return splitter(stream, start, options, target_bytes)
    except Exception:
        # Reading meets the same fault, and reports it.
        return [Part()]


def read(name: str, open_file: OpenFile, part: Part, options: ReadOptions) -> Iterator[Records]:
    """A part's records as tables. Bad content becomes rejects; a wrong call is a UsageError."""
    return collect(read_records(name, open_file, part, options))


def read_records(
    name: str, open_file: OpenFile, part: Part, options: ReadOptions
) -> Iterator[Record]:
    """The same as light rows. For many small files, chain these into one `collect`."""
    try:
        for record in _read_file(name, open_file, part, options):
            yield _finished(record, name)
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None


def _read_file(
    name: str,
    open_file: OpenFile,
    part: Part,
    options: ReadOptions,
    allowance: Allowance | None = None,
    depth: int = 0,
) -> Iterator[Record]:
    try:
        with open_file() as stream:
            suffix = suffix_of(name)
            if suffix not in ("gz", "zip"):
                yield from reader_for(suffix)(stream, part, options)
            elif depth < limits.MAX_ARCHIVE_DEPTH:
                allowance = allowance or Allowance.of(stream)
                yield from _read_archive(name, stream, part, options, allowance, depth + 1)
            else:
                yield Reject("too_large", f"Archives are nested more than {depth} deep.")
    except NoProseError as error:
        if not part.first:  # Every part finds the same.
            yield Reject("no_text_column", f"The file was not read: {error}")
    except (UsageError, ImportError, MemoryError):
        raise
    except BaseException as error:
        # A panic in a library written in Rust is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        yield _reject_for(error)


def _read_archive(
    name: str, stream: BinaryIO, part: Part, options: ReadOptions, allowance: Allowance, depth: int
) -> Iterator[Record]:
    if suffix_of(name) == "gz":
        inner = original_name(name)[: -len(".gz")]
        yield from _read_file(
            inner, lambda: open_gzip(stream, allowance), part, options, allowance, depth
        )
        return
    for member, open_member in zip_members(stream, part, allowance):
        try:
            for record in _read_file(member, open_member, Part(), options, allowance, depth):
                yield _in_member(record, member)
        except UsageError as error:
            raise UsageError(f"{member}: {error}") from None


def _in_member(record: Record, member: str) -> Record:
    record = record._replace(position="#".join(filter(None, (member, record.position))))
    if isinstance(record, Reject):
        return record
    meta = dict(record.meta)
    meta[ZIP_MEMBER] = "#".join(filter(None, (member, meta.get(ZIP_MEMBER))))
    return record._replace(meta=list(meta.items()))


def _reject_for(error: BaseException) -> Reject:
    if isinstance(error, UnreadableError):
        return Reject(error.reason, error.detail)
    if isinstance(error, OSError) and error.errno:
        return Reject("unreadable", f"{os.strerror(error.errno)}.")
    # Parsers raise all kinds of exceptions, whose messages may quote the content.
    detail = f"The file is cut off, damaged or not what its suffix says ({type(error).__name__})."
    return Reject("damaged", detail)


def _finished(record: Record, source: str) -> Record:
    """The checks that hold for every format."""
    if isinstance(record, Document):
        text, warnings = record.text, record.warnings
        doubt = doubt_about(text) if text and not text.isspace() else "empty_text"
        if len(text) > limits.MAX_DOCUMENT_CHARACTERS:
            detail = f"The text is over {limits.MAX_DOCUMENT_CHARACTERS:,} characters. Split it."
            record = Reject("too_large", detail, record.position, record_id=record.record_id)
        elif REPLACEMENT in text and is_misread(text):
            record = Reject("not_text", NOT_TEXT, record.position, record_id=record.record_id)
        else:
            if REPLACEMENT in text:
                warnings += ("invalid_bytes",)
            elif doubt:
                warnings += (doubt,)
            return record._replace(source=source, warnings=warnings)
    return record._replace(source=source, detail=record.detail + _place(record))


def _place(reject: Reject) -> str:
    """The position in words, since the rejects table has no column for it."""
    names = reject.position.split("#")
    if names[-1].isdigit():
        has_line = re.search(r"[Ll]ine \d", reject.detail)
        names[-1] = "" if has_line else f"record {names[-1]}"
    return f" In {', '.join(filter(None, names))}." if any(names) else ""

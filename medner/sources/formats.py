"""Which reader a file's name calls for."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pkgutil import resolve_name
from typing import BinaryIO

from medner.sources import limits
from medner.sources.decoding import decode
from medner.sources.records import Document, Part, ReadOptions, Record, UnreadableError

Reader = Callable[[BinaryIO, Part, ReadOptions], Iterator[Record]]
Splitter = Callable[[BinaryIO, Part, ReadOptions, int], list[Part]]

# By name, so that a format's library is imported only once such a file turns up.
_READERS = {
    suffix: reader
    for reader, suffixes in {
        "formats:read_text": ("", "txt", "text", "md"),
        "json_files:read_json": ("json", "jsonl", "ndjson"),
        "spreadsheets:read_delimited": ("csv", "tsv"),
        "spreadsheets:read_workbook": ("xlsx", "xlsm"),
        "parquet:read_parquet": ("parquet", "pq"),
        "xml_notes:read_xml": ("xml", "cda"),
        "markup:read_html": ("html", "htm", "xhtml"),
        "office:read_docx": ("docx", "docm"),
        "pdf:read_pdf": ("pdf",),
    }.items()
    for suffix in suffixes
}
_SPLITTERS = {
    "json_files:read_json": "json_files:split_json",
    "spreadsheets:read_delimited": "spreadsheets:split_delimited",
    "parquet:read_parquet": "parquet:split_parquet",
}
_NEVER_A_NOTE = re.compile(
    r"""[.].* | ~\$.* | .*~
    | (readme|license|licence)([.]\w+)? | _success | _(common_)?metadata | (md5|sha\d+)sums
    | thumbs[.]db | desktop[.]ini
    | .*[.](md5|sha1|sha256|crc|lock|tmp|part|crdownload|lnk|css|js|xsd|xslt?|dtd|py|sh|bat)
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_wanted(name: str) -> bool:
    """Whether to read a file that was met in a folder or a zip file.

    Only what is never a note is passed over. A .doc, .jpg or .log may be one, so it is wanted,
    and comes back as a reject.
    """
    return not _NEVER_A_NOTE.fullmatch(_base_name(name))


def suffix_of(name: str) -> str:
    stem, _, suffix = _base_name(name).rpartition(".")
    return suffix.lower() if stem else ""


@cache
def reader_for(suffix: str) -> Reader:
    if suffix not in _READERS:
        detail = (
            "The format is not read. Save it as .txt, .docx, .xlsx or .pdf, or pack it as .zip."
        )
        raise UnreadableError("unsupported_format", detail)
    return resolve_name(f"medner.sources.{_READERS[suffix]}")


def splitter_for(suffix: str) -> Splitter | None:
    name = _SPLITTERS.get(_READERS.get(suffix, ""))
    return resolve_name(f"medner.sources.{name}") if name else None


def read_text(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    yield Document(decode(limits.read_whole(stream, limits.MAX_TEXT_BYTES)))


def _base_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]

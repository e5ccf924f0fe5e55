"""Which reader a file's name calls for."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pkgutil import resolve_name
from typing import BinaryIO

from medner.sources.records import Part, ReadOptions, Record, UnreadableError

Reader = Callable[[BinaryIO, Part, ReadOptions], Iterator[Record]]
Splitter = Callable[[BinaryIO, Part, ReadOptions, int], list[Part]]

# By name, so that a format's library is imported only once such a file turns up.
_READERS = {
    suffix: reader
    for reader, suffixes in {
        "embedded:read_any": ("", "txt", "text", "md", "markdown", "wiki"),
        "json_files:read_json": ("json", "jsonl", "ndjson"),
        "spreadsheets:read_delimited": ("csv", "tsv"),
        "spreadsheets:read_workbook": ("xlsx", "xlsm", "xls", "xlsb", "ods", "et"),
        "parquet:read_parquet": ("parquet", "pq"),
        "xml_notes:read_xml": ("xml", "cda", "tei"),
        "pages:read_html": ("html", "htm", "xhtml"),
        "pages:read_mime": ("mht", "mhtml"),
        "word:read_word": ("docx", "docm", "doc", "wps"),
        "rtf:read_rtf": ("rtf",),
        "hl7:read_hl7": ("hl7",),
        "pdf:read_pdf": ("pdf",),
    }.items()
    for suffix in suffixes
}
_SPLITTERS = {
    "json_files:read_json": "json_files:split_json",
    "spreadsheets:read_delimited": "spreadsheets:split_delimited",
    "parquet:read_parquet": "parquet:split_parquet",
}
# What rotation or a backup adds to a name: export.csv.1, export.csv-20240305, export.csv.bak.
_COPY_MARK = re.compile(
    rf"([.](?:{'|'.join(filter(None, _READERS))}|gz|zip))"
    r"(?:[-._ ]?(?:\d[\dT:]*(?!\d)|\(\d+\)"
    r"|bak|backup|old|orig|copy|save|prev|done|副本|备份)){1,8}\Z",
    re.IGNORECASE,
)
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

    Only what is never a note is passed over. A .jpg or .log may be one, so it is wanted,
    and comes back as a reject.
    """
    return not _NEVER_A_NOTE.fullmatch(_base_name(name))


def original_name(name: str) -> str:
    """A file's name before it was rotated or backed up."""
    return _COPY_MARK.sub(r"\1", name)


def suffix_of(name: str) -> str:
    stem, _, suffix = original_name(_base_name(name)).rpartition(".")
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


def _base_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]

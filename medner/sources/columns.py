"""What the names of columns mean, and which values are prose."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache

from medner.bundled import bundled_rows
from medner.sources.readable import HAN
from medner.sources.records import ReadOptions

SAMPLE_RECORDS = 200

_CLAUSE_END = re.compile("[\u3400-\u9fff][，。；！？,;.]")
_DIAGNOSIS = re.compile(r"([\u3400-\u9fff]{0,8}(?:诊断|診斷))\d*(?:名称|名稱|名|描述|内容)?\d*")
_HISTORY_OR_FINDING = re.compile(r"[\u3400-\u9fff]{2,7}(?:史|所见|所見)")


@cache
def expected_names(options: ReadOptions) -> frozenset[str]:
    """The keys of the names that mark a header, or an object as a record."""
    named = (name_key(name) for _, name in named_columns(options))
    return frozenset((*named, *known_names("text"), *_section_headings()))


def named_columns(options: ReadOptions) -> list[tuple[str, str]]:
    """Each column that the user named, after the option that names it."""
    named = [
        *(("--text-column", name) for name in options.text_columns),
        ("--patient-column", options.patient_column),
        ("--date-column", options.date_column),
        ("--key", options.key),
    ]
    return [(option, name) for option, name in named if name]


@cache
def known_names(role: str) -> tuple[str, ...]:
    """The keys of the usual names for a role, such as text or id."""
    return tuple(map(name_key, dict(bundled_rows("sources/columns.tsv"))[role].split("|")))


def has_role(name: str, role: str) -> bool:
    return name_key(name) in known_names(role)


@lru_cache(maxsize=4096)
def heading_of(name: str) -> str | None:
    """The heading of the section that a column holds, if it is named after one."""
    name = name.rpartition(".")[2].strip()
    key = name_key(name)
    if diagnosis := _DIAGNOSIS.fullmatch(key):
        return None if key.startswith("是否") else diagnosis[1]
    if key.isascii():
        return _section_headings().get(key.rstrip("0123456789"))
    return name if key in _section_headings() or _HISTORY_OR_FINDING.fullmatch(key) else None


def needs_heading(heading: str) -> bool:
    """Without its heading, a list of diagnoses or of a family's illnesses would say less."""
    return "诊断" in heading or "家族" in heading or "过敏" in heading


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return re.sub(r"[\s_\ufeff\u200b-]", "", unicodedata.normalize("NFKC", name)).casefold()


def distinct_names(cells: Iterable[str]) -> list[str]:
    """Names for columns. An empty or repeated one gets its column's number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column {number}"
        names[f"{name} {number}" if name in names else name] = None
    return list(names)


def has_name(cells: Iterable[str], keys: Collection[str]) -> bool:
    return any(len(cell) < 100 and name_key(cell) in keys for cell in cells)


def is_name(cell: str) -> bool:
    """Whether a cell could be a column's name, as opposed to a sentence, a number or a date."""
    return (
        len(cell) <= 64
        and len(HAN.findall(cell)) <= 16
        and not re.search(r"[，。；！？,;]|\d{3}|^[\d\W]+$", cell)
    )


def printable(name: str) -> str:
    """A column's name for a message, unless it may be a piece of data."""
    return name if is_name(name) else "…"


def is_prose(values: Sequence[str]) -> bool:
    """Whether a column holds Chinese sentences, as opposed to names, codes or nested data."""
    starts = [value[:200] for value in values if value.strip()]
    sentences = sum(
        len(HAN.findall(start)) >= (5 if _CLAUSE_END.search(start) else 20)
        for start in starts
        if not start.startswith(('["', "[{", "[["))
    )
    return sentences > len(starts) / 4


@cache
def _section_headings() -> dict[str, str]:
    """By the key of each of a section's names."""
    return {
        name_key(name): heading
        for heading, names in bundled_rows("sources/sections.tsv")
        for name in (heading, *names.split("|"))
    }

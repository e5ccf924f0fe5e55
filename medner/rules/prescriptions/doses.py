"""Doses and preparations, read from one short string at a time."""

import re
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from medner.arrays import Codes, Ints, Mask
from medner.codes import to_strings
from medner.rules.columns import NONE, pick
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, any_of, read_number
from medner.spans import Spans

# How many of the second unit make the first. systems.py tells which 分 follows a 两.
_RATIOS = {
    ("斤", "两"): 16,
    ("两", "钱"): 10,
    ("两", "分"): 4,
    ("两", "铢"): 24,
    ("分", "铢"): 6,
    ("钱", "分"): 10,
    ("钱", "字"): 4,
    ("分", "厘"): 10,
    ("厘", "毫"): 10,
    ("斗", "升"): 10,
    ("升", "合"): 10,
    ("合", "勺"): 10,
    ("尺", "寸"): 10,
}
_RATIOS_IN_TENTHS = _RATIOS | {("两", "分"): 100}
_NUMBER = (
    r"\d+(?:\.\d+)?(?:[-~—至]\d+(?:\.\d+)?)?"
    f"|(?:[一二三四五]、)?[{NUMERALS}][{NUMERALS}零]*[余数]?|数十|[半两数]"
)
_VARIANT = f"(?:\\([{NUMERALS}半]+\\))?"  # Another edition's number: 二(一)两.
_EACH = "各"
_CLAUSE_MARKS = " ,。、;:.\n()〔〕○"
_FLAVOUR = re.compile(r"(?:味[甘苦辛酸咸淡]|[甘苦辛酸咸]+[微大]?[寒热温凉平]).*")
_CLAUSE = re.compile(f"[^{_CLAUSE_MARKS}]+")
_SCOPE = re.compile(f"(?:[以已]?上)?(?:[{NUMERALS}]+[味件物])?{_EACH}?$")
_SCOPE_ENDS = tuple(f"上味件物{_EACH}")
_CACHE_SIZE = 50_000


class Remark(NamedTuple):
    """What a few words beside a herb say. `start` and `end` bound the dose, if there is one."""

    start: int = 0
    end: int = 0
    is_shared: bool = False
    value: float | None = None
    unit: str | None = None
    parts: str | None = None
    units: str = ""
    """Those of all its parts: 两钱 for 一两二钱."""
    value_in_tenths: float | None = None
    """The value in a book whose 分 is a tenth of a 钱. It differs for 一两二分."""
    preparation: str | None = None


_NO_DOSE = Remark()


class RemarkReader:
    def __init__(self, rules: RulePack) -> None:
        words, notes = rules["herb_doses"], rules["herb_notes"]
        self._shared = words["shared"]
        unit = any_of(words["measures"] + words["counts"])
        # The 半 of 二两半生半炒 and of 一两半斤 opens the next phrase.
        half = f"半(?!{unit}|[生炒炙])"
        self._part = re.compile(f"({_NUMBER}) ?{_VARIANT}[大小中]?({unit})(?![A-Z])({half})?")
        amounts = words["amounts"] + words["shared"]
        # A class of first characters lets the search skip all else.
        first = re.escape("".join(word[0] for word in amounts))
        self._start = re.compile(
            rf"(?=[\d{NUMERALS}半数斤两钱分升寸{first}])"
            f"(?:{self._part.pattern}|(?P<one>[斤两钱分升寸])半|{any_of(amounts)})"
        )
        self._preparation = re.compile(any_of(notes["preparations"]))
        self._comment = re.compile(any_of(notes["comments"]))
        self._other_quantities = tuple(notes["other_quantities"])
        self.alphabet = "".join([*words.words, NUMERALS, _EACH, "0123456789.-~—至、零半余数大小中"])
        # The same few thousand remarks make up most of a library.
        self.read = lru_cache(_CACHE_SIZE)(self._read)
        self._preparation_in = lru_cache(_CACHE_SIZE)(self._read_clause)

    def _read(self, text: str) -> Remark:
        doses, at = [], 0
        while found := self._start.search(text, at):
            doses.append(self._dose(text, found))
            at = doses[-1].end
        doses = [dose for dose in doses if not text.endswith(self._other_quantities, 0, dose.start)]
        if len(doses) > 1:
            doses = [max(doses, key=partial(_rank, text))]
        dose = doses[0] if doses else _NO_DOSE
        before = text[: dose.start]
        if before.endswith(_SCOPE_ENDS):
            before = _SCOPE.sub("", before)
        clauses = _CLAUSE.findall(f"{before},{text[dose.end :]}")
        preparation = "，".join(filter(None, map(self._preparation_in, clauses)))
        return Remark(*dose[:-1], preparation) if preparation else dose

    def _read_clause(self, clause: str) -> str | None:
        """The clause without the herb's flavour, if it tells a preparation."""
        clause = _FLAVOUR.sub("", clause)
        is_told = self._preparation.search(clause) and not self._comment.search(clause)
        return clause if is_told else None

    def _dose(self, text: str, first: re.Match[str]) -> Remark:
        start, end = first.span()
        is_shared = _EACH in text[max(start - 2, 0) : start] or first[0] in self._shared
        if first["one"]:
            unit = first["one"]
            return Remark(start, end, is_shared, 1.5, unit, units=unit, value_in_tenths=1.5)
        if not first[1]:
            return Remark(start, end, is_shared)
        parts = [first]
        while part := self._next_part(text, parts[-1]):
            parts.append(part)
            end = part.end()
        return Remark(
            start, end, is_shared, **_quantity(tuple(part.groups()[:3] for part in parts))
        )

    def _next_part(self, text: str, last: re.Match[str]) -> re.Match[str] | None:
        """The 三钱 of 一两三钱, also where an editor has put a comma into a note's dose."""
        part = self._part.match(text, last.end())
        if not part and text.startswith(",", last.end()) and text.endswith(")"):
            part = self._part.fullmatch(text, last.end() + 1, len(text) - 1)
        return part if part and (last[2], part[2]) in _RATIOS else None


def _rank(text: str, dose: Remark) -> tuple[bool, ...]:
    """Which of several quantities is the dose: not that of 醋一升煮."""
    opens = dose.start == 0 or text[dose.start - 1] in _CLAUSE_MARKS
    closes = dose.end == len(text) or text[dose.end] in _CLAUSE_MARKS
    return dose.is_shared, opens, dose.unit is not None, closes


@lru_cache(_CACHE_SIZE)
def _quantity(parts: tuple[tuple[str, str, str | None], ...]) -> dict[str, Any]:
    """The fields of a Remark, from each part's number, unit and 半, in the first part's unit."""
    units = [unit.lower() for _, unit, _ in parts]
    said = {"unit": units[0], "units": "".join(units)}
    numbers = [(read_number(re.sub("[、零]", "", number)), half) for number, _, half in parts]
    values = [number + 0.5 * bool(half) for number, half in numbers if number]
    if len(values) < len(parts):
        return said
    in_tenths = _total(values, units, _RATIOS_IN_TENTHS)
    # Four quarters would have been written as one more 两.
    is_in_tenths = units[-2:] == ["两", "分"] and values[-1] >= _RATIOS["两", "分"]
    listed = " ".join(f"{value:g}{unit}" for value, unit in zip(values, units, strict=True))
    return said | {
        "value": in_tenths if is_in_tenths else _total(values, units, _RATIOS),
        "value_in_tenths": in_tenths,
        "parts": listed if len(parts) > 1 else None,
    }


def _total(values: list[float], units: list[str], ratios: dict[tuple[str, str], int]) -> float:
    total, size = values[0], 1
    for value, pair in zip(values[1:], pairwise(units), strict=True):
        size *= ratios[pair]
        total += value / size
    return round(total, 6)


@dataclass(frozen=True, slots=True)
class Remarks:
    """Some notes, doses or preparations of a text. Each distinct wording is read once."""

    spans: Spans
    wording: Ints
    readings: dict[str, tuple[Any, ...]]
    """Each field of Remark, for each wording."""

    @classmethod
    def empty(cls) -> Self:
        return cls(Spans.empty(), np.empty(0, np.int64), dict.fromkeys(Remark._fields, ()))

    @classmethod
    def read(cls, reader: RemarkReader, codes: Codes, spans: Spans) -> Self:
        if not len(spans):
            return cls.empty()
        texts = to_strings(codes, spans).dictionary_encode()
        columns = zip(*map(reader.read, texts.dictionary.to_pylist()), strict=True)
        readings = dict(zip(Remark._fields, columns, strict=True))
        return cls(spans, texts.indices.to_numpy().astype(np.int64), readings)

    def have(self, field: str) -> Mask:
        """Which remarks have a value for a field of Remark."""
        return np.fromiter(map(bool, self.readings[field]), np.bool_)[self.wording]

    def said(self, rows: Ints, **fields: pa.DataType) -> list[pa.Array]:
        """Some fields of some remarks, and null where the row is NONE."""
        columns = {name: pa.array(self.readings[name], type) for name, type in fields.items()}
        wording = pick(self.wording, rows, NONE)
        return pa.record_batch(columns).take(pa.array(wording, mask=wording == NONE)).columns

    def doses(self) -> Spans:
        """The dose in each remark. It is empty where there is none."""
        start, end = np.array([self.readings["start"], self.readings["end"]], np.int64)
        return Spans(self.spans.start + start[self.wording], self.spans.start + end[self.wording])

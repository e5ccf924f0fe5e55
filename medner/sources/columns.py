"""Which fields of a record hold its text, id, patient and date."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice

from medner.bundled import BUNDLED
from medner.errors import UsageError
from medner.sources.dates import parse_date
from medner.sources.records import Document, Part, ReadOptions, Record, Reject, join_sections

Fields = Mapping[str, str]
"""A record's values by column name. An empty string stands for null."""

SAMPLE_RECORDS = 200
_SAMPLE_CHARACTERS = 2_000_000
_LISTED_COLUMNS = 60

_HAN = re.compile("[\u3400-\u9fff]")
_CLAUSE_END = re.compile("[\u3400-\u9fff][，。；！？,;.]")
_NUMBER_OR_CODE = re.compile(r"[A-Za-z_-]*\d[ -~年月日时分岁床]*")
_CUT_ROW = "The row has too few cells. A line break in a cell without quotes may have cut it."


class NoProseError(UsageError):
    """A table has no prose at all, as a workbook's sheet of codes may not."""


@dataclass(frozen=True)
class Layout:
    """The names of the columns with a meaning. The rest go to `meta`."""

    text: tuple[str, ...]
    record_id: str | None
    patient: str | None
    date: str | None
    title: str | None
    needs_id: bool = False

    @classmethod
    def of(cls, text: Sequence[str], names: Iterable[str], options: ReadOptions) -> "Layout":
        by_key = {name_key(name): name for name in reversed(list(names))}

        def find(*wanted: str | None) -> str | None:
            return next(filter(None, (by_key.get(name_key(w)) for w in wanted if w)), None)

        return cls(
            tuple(text),
            find(options.key) if options.key else find(*known_names("id")),
            find(options.patient_column),
            find(options.date_column),
            find(*known_names("title")),
            needs_id=options.key is not None,
        )

    @cached_property
    def used(self) -> frozenset[str | None]:
        return frozenset((*self.text, self.record_id, self.patient, self.date, self.title))

    def record(self, fields: Fields, position: str) -> Record:
        """The document of one row of a table."""
        if fields.keys().isdisjoint(self.text):
            detail = f"The record has no field {' or '.join(self.text)}."
            return Reject("no_text", detail, position, record_id=_value(fields, self.record_id))
        if self.needs_id and not _value(fields, self.record_id):
            return Reject("no_key", f"The key {self.record_id} is empty.", position)
        if len(self.text) == 1:
            return self.document(fields[self.text[0]], fields, position)
        sections = [(name, fields[name]) for name in self.text if fields.get(name, "").strip()]
        return self.document(join_sections(sections), fields, position)

    def fits(self, fields: Fields) -> bool:
        """Whether a short row only lacks empty cells at its end, and is no piece of a cut one."""
        has_text = not fields.keys().isdisjoint(self.text)
        return has_text and (_value(fields, self.record_id) or "").isascii()

    def document(self, text: str, fields: Fields, position: str) -> Document:
        used = self.used
        meta = [field for field in fields.items() if field[1] and field[0] not in used]
        date = None
        warnings: tuple[str, ...] = ()
        if self.date and (written := _value(fields, self.date)):
            date = parse_date(written)
            if date is None:
                meta.append((self.date, written))
                warnings = ("unreadable_date",)
        record_id, patient = _value(fields, self.record_id), _value(fields, self.patient)
        title = _value(fields, self.title)
        return Document(text, position, "", record_id, patient, date, title, meta, warnings)


def read_fields(
    rows_from: Callable[[Part], Iterator[Fields | Reject]],
    part: Part,
    options: ReadOptions,
    header: Sequence[str] = (),
) -> Iterator[Record]:
    """The records of a part of a table, given a way to get the rows from any part's start on."""
    # Every part takes the same sample, and so finds the same layout.
    sample = _take_sample(rows_from(Part()))
    names = header or list(dict.fromkeys(name for fields in sample for name in fields))
    layout = _find_layout(names, sample, options) if sample else Layout.of((), names, options)
    rows = islice(rows_from(part), part.stop and part.stop - part.first)
    for number, row in enumerate(rows, part.first + 1):
        if isinstance(row, Reject):
            yield row._replace(position=str(number))
        elif len(row) < len(header) and not layout.fits(row):
            yield Reject("bad_record", _CUT_ROW, str(number))
        else:
            yield layout.record(row, str(number))


@cache
def expected_names(options: ReadOptions) -> frozenset[str]:
    """The keys of the names that mark a header, or an object as a record."""
    named = (name_key(name) for _, name in _named_columns(options))
    return frozenset((*named, *known_names("text"), *known_names("section")))


@cache
def known_names(role: str) -> tuple[str, ...]:
    """The keys of the usual names for a role, such as text, section or id."""
    lines = (BUNDLED / "sources" / "columns.tsv").read_text("utf-8").splitlines()
    return tuple(map(name_key, dict(line.split("\t") for line in lines)[role].split("|")))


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
        and len(_HAN.findall(cell)) <= 16
        and not re.search(r"[，。；！？,;]|\d{3}|^[\d\W]+$", cell)
    )


def heads(cell: str, below: Sequence[str]) -> bool:
    """Whether a cell differs from its column as a name does. A note may be short too."""
    endings = known_names("header_ending")
    if name_key(cell).rstrip("0123456789").endswith(endings):
        return not any(value.endswith(endings) for value in below)
    if not cell or not below:
        return False
    if cell.isascii() and all(map(_HAN.search, below)):
        return True
    return not _NUMBER_OR_CODE.match(cell) and all(map(_NUMBER_OR_CODE.fullmatch, below))


def is_prose(values: Sequence[str]) -> bool:
    """Whether a column holds Chinese sentences, as opposed to names, codes or nested data."""
    starts = [value[:200] for value in values if value.strip()]
    sentences = sum(
        len(_HAN.findall(start)) >= (5 if _CLAUSE_END.search(start) else 20)
        for start in starts
        if not start.startswith(('["', "[{", "[["))
    )
    return sentences > len(starts) / 4


def _take_sample(rows: Iterable[Fields | Reject]) -> list[Fields]:
    sample, characters = [], 0
    for row in islice((row for row in rows if not isinstance(row, Reject)), SAMPLE_RECORDS):
        sample.append(row)
        characters += sum(map(len, row.values()))
        if characters > _SAMPLE_CHARACTERS:
            break
    return sample


def _find_layout(names: Sequence[str], sample: Sequence[Fields], options: ReadOptions) -> Layout:
    by_key = {name_key(name): name for name in reversed(names)}
    missing = [named for named in _named_columns(options) if name_key(named[1]) not in by_key]
    text = [by_key.get(name_key(name), name) for name in options.text_columns]
    text = list(dict.fromkeys(text)) or _plain_text_columns(names, sample, options)
    if text and not missing:
        return Layout.of(text, names, options)

    listing = ", ".join(name if is_name(name) else "…" for name in names[:_LISTED_COLUMNS])
    has_text = _prose_columns(names, sample) or has_name(names, expected_names(ReadOptions()))
    raise (UsageError if has_text else NoProseError)(
        f"{' '.join(missing[0])} names no column. The columns are: {listing}."
        if missing
        else f"no text column is plain to see. Name it with --text-column, one of: {listing}."
    )


def _named_columns(options: ReadOptions) -> list[tuple[str, str]]:
    """Each column that the user named, after the option that names it."""
    named = [
        *(("--text-column", name) for name in options.text_columns),
        ("--patient-column", options.patient_column),
        ("--date-column", options.date_column),
        ("--key", options.key),
    ]
    return [(option, name) for option, name in named if name]


def _plain_text_columns(
    names: Sequence[str], sample: Sequence[Fields], options: ReadOptions
) -> list[str]:
    whole = [name for name in names if name_key(name) in known_names("text")]
    if filled := [name for name in whole if any(row.get(name) for row in sample)]:
        return _only(filled) or _only(_prose_columns(filled, sample))
    taken = Layout.of((), names, options).used
    prose = _prose_columns([name for name in names if name not in taken], sample)
    if sections := [name for name in names if name_key(name) in known_names("section")]:
        return [name for name in names if name in (*sections, *prose, *whole)]
    return _only(whole or prose)


def _prose_columns(names: Sequence[str], sample: Sequence[Fields]) -> list[str]:
    return [name for name in names if is_prose([row.get(name, "") for row in sample])]


def _only(names: list[str]) -> list[str]:
    return names if len(names) == 1 else []


def _value(fields: Fields, name: str | None) -> str | None:
    return (fields.get(name, "").strip() or None) if name else None

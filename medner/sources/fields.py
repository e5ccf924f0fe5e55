"""Which columns of a table hold its text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Literal

from medner.errors import UsageError
from medner.sources.columns import (
    SAMPLE_RECORDS,
    has_role,
    heading_of,
    is_prose,
    name_key,
    named_columns,
    needs_heading,
    printable,
)
from medner.sources.embedded import cell_text
from medner.sources.layouts import Fields, Layout
from medner.sources.readable import HAN
from medner.sources.records import Part, ReadOptions, Record, Reject, UnreadableError

Kind = Literal["text", "section", "prose", "nested prose", "other"]
"""A column named as a whole note is, one named after a section, or what its values show."""
Kinds = Mapping[str, Kind]

_SAMPLE_CHARACTERS = 2_000_000
_JUDGED_VALUES = 40
_LISTED_COLUMNS = 60
_LONGEST_STATUS = 30
_CUT_ROW = "The row has too few cells. A line break in a cell without quotes may have cut it."


class NoProseError(UsageError):
    """A table has no prose at all, as a workbook's sheet of codes may not."""


class ShortRow(dict[str, str]):
    """The fields of a row that has fewer cells than its header."""


def read_fields(
    rows_from: Callable[[Part], Iterator[Fields | Reject]],
    part: Part,
    options: ReadOptions,
    header: Sequence[str] = (),
) -> Iterator[Record]:
    """The records of a part of a table, given a way to get the rows from any part's start on."""
    # Every part takes the same sample, and so finds the same layout.
    table = _Table(header, _take_sample(rows_from(Part())), options)
    rows = islice(rows_from(part), part.stop and part.stop - part.first)
    for number, row in enumerate(rows, part.first + 1):
        if isinstance(row, Reject):
            yield row._replace(position=str(number))
            continue
        layout = table.layout_for(row)
        if isinstance(row, ShortRow) and row.keys().isdisjoint(layout.text):
            yield Reject("bad_record", _CUT_ROW, str(number))
        else:
            yield layout.record(row, str(number))


def kind_of(name: str, values: Sequence[str]) -> Kind:
    """The kind of a column, by its name and by some values that are not empty."""
    if has_role(name.rpartition(".")[2], "text"):
        return "text"
    shown = [_shown(value) for value in values[:_JUDGED_VALUES]]
    # ZS over numbers is no 主诉, and a column of diagnosis codes is no text.
    may_be_other = name.isascii() or "诊断" in name
    is_code = may_be_other and any(shown) and not any(map(HAN.search, shown))
    if heading_of(name) and not is_code:
        return "section"
    if has_role(name, "status") and all(len(value) < _LONGEST_STATUS for value in shown):
        return "other"
    if is_prose(shown):
        return "prose"
    return "nested prose" if is_prose([value.lstrip("[") for value in shown]) else "other"


class _Table:
    """The layout of a table's first records, and of those that fill further columns."""

    def __init__(self, header: Sequence[str], sample: list[Fields], options: ReadOptions) -> None:
        self._options = options
        names = list(dict.fromkeys([*header, *(name for fields in sample for name in fields)]))
        values = {name: [row[name] for row in sample if row.get(name)] for name in names}
        self._filled = {name for name in names if values[name]}
        self._kinds = {name: kind_of(name, values[name]) for name in names}
        whole = [name for name in _of_kind(self._kinds, "text") if values[name]]
        # Joined exports may each have their own name for the one text column.
        takes_turns = all(sum(bool(row.get(name)) for name in whole) <= 1 for row in sample)
        if takes_turns:
            self._filled.difference_update(whole[1:])
        self._text = self._text_columns(values) if sample else []
        self._usual = self._layout(self._text, {})
        self._layouts: dict[tuple[object, ...], Layout] = {}

    def layout_for(self, fields: Fields) -> Layout:
        late = {
            name: kind_of(name, [value])
            for name, value in fields.items()
            if value and name not in self._filled
        }
        if not late and any(map(fields.get, self._text)):
            return self._usual
        text = self._with_late_columns(fields, late)
        key = (*text, *late.items())
        if key not in self._layouts:
            self._layouts[key] = self._layout(text, late)
        return self._layouts[key]

    def _with_late_columns(self, fields: Fields, late: Kinds) -> list[str]:
        """A record's text columns, where it has one that the first records lack or leave empty."""
        if self._options.text_columns:
            return self._text
        kinds = self._kinds | dict(late)
        if not any(fields.get(name) for name in self._text):
            own = _of_kind(
                {n: kinds.get(n, "other") for n in fields if fields[n]}, "text", "section"
            )
            return own or self._text
        if [kinds[name] for name in self._text] == ["text"]:
            return self._text
        is_sectioned = bool(_of_kind(kinds, "section"))
        added = _of_kind(late, "text", "section", "prose") if is_sectioned else []
        return [name for name in kinds if name in self._text or name in added]

    def _layout(self, text: list[str], late: Kinds) -> Layout:
        kinds = self._kinds | dict(late)
        layout = Layout.of(text, kinds, self._options)
        unread = (name for name in kinds if kinds[name] != "other" and name not in layout.used)
        is_own = text == self._text  # Else the record lacks the usual columns.
        left_out = [name for name in unread if name in late or (is_own and name in self._filled)]
        alone = "" if self._options.text_columns or len(text) != 1 else heading_of(text[0]) or ""
        has_headings = layout.has_headings or needs_heading(alone)
        return replace(layout, left_out=tuple(left_out), has_headings=has_headings)

    def _text_columns(self, values: Mapping[str, list[str]]) -> list[str]:
        options, names = self._options, list(self._kinds)
        by_key = {name_key(name): name for name in reversed(names)}
        missing = [named for named in named_columns(options) if name_key(named[1]) not in by_key]
        text = [by_key.get(name_key(name), name) for name in options.text_columns]
        text = list(dict.fromkeys(text)) or self._plain_text_columns(values)
        if text and not missing:
            return text

        listing = ", ".join(map(printable, names[:_LISTED_COLUMNS]))
        has_text = _of_kind(self._kinds, "text", "section", "prose")
        raise (UsageError if has_text else NoProseError)(
            f"{' '.join(missing[0])} names no column. The columns are: {listing}."
            if missing
            else f"no text column is plain to see. Name it with --text-column, one of: {listing}."
        )

    def _plain_text_columns(self, values: Mapping[str, list[str]]) -> list[str]:
        taken = Layout.of((), self._kinds, self._options).used
        kinds = {n: kind for n, kind in self._kinds.items() if n not in taken or kind == "text"}
        if filled := [name for name in _of_kind(kinds, "text") if name in self._filled]:
            return _only(filled) or _only([name for name in filled if is_prose(values[name])])
        if _of_kind(kinds, "section"):
            return _of_kind(kinds, "section", "prose", "text")
        return _only(_of_kind(kinds, "text") or _of_kind(kinds, "prose"))


def _take_sample(rows: Iterable[Fields | Reject]) -> list[Fields]:
    sample, characters = [], 0
    for row in islice((row for row in rows if not isinstance(row, Reject)), SAMPLE_RECORDS):
        sample.append(row)
        characters += sum(map(len, row.values()))
        if characters > _SAMPLE_CHARACTERS:
            break
    return sample


def _shown(value: str) -> str:
    with suppress(UnreadableError):
        return cell_text(value)
    return ""


def _of_kind(kinds: Kinds, *wanted: Kind) -> list[str]:
    return [name for name, kind in kinds.items() if kind in wanted]


def _only(names: list[str]) -> list[str]:
    return names if len(names) == 1 else []

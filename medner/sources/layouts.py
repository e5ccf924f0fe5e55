"""From a record's fields to a document, once it is known which fields mean what."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from medner.sources.columns import heading_of, known_names, name_key, needs_heading, printable
from medner.sources.dates import parse_date
from medner.sources.embedded import cell_text
from medner.sources.records import (
    ColumnUse,
    Document,
    ReadOptions,
    Record,
    Reject,
    UnreadableError,
    is_null,
    join_sections,
)

_OPENING = 12

Fields = Mapping[str, str]
"""A record's values by column name. An empty string stands for null."""


@dataclass(frozen=True)
class Layout:
    """The names of the columns with a meaning. The rest go to `meta`."""

    text: tuple[str, ...]
    record_id: str | None
    patient: str | None
    date: str | None
    title: str | None
    needs_id: bool = False
    has_headings: bool = False
    left_out: tuple[str, ...] = ()
    """Columns that go to `meta` although they hold prose or a section."""
    section: str | None = None
    """In a table with a row for each section, the column that names it."""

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
            has_headings=len(text) > 1,
            section=find(*known_names("section_column")),
        )

    @cached_property
    def used(self) -> frozenset[str | None]:
        return frozenset((*self.text, self.record_id, self.patient, self.date, self.title))

    @cached_property
    def _use(self) -> ColumnUse:
        return ColumnUse(tuple(map(printable, self.text)), tuple(map(printable, self.left_out)))

    def record(self, fields: Fields, position: str) -> Record:
        """The document of one row of a table."""
        record_id = _value(fields, self.record_id)
        if fields.keys().isdisjoint(self.text):
            detail = f"The record has no field {' or '.join(self._use.read)}."
            return Reject("no_text", detail, position, record_id=record_id)
        if self.needs_id and not record_id:
            return Reject("no_key", f"The key {self.record_id} is empty.", position)
        texts, fault = {}, None
        for name in self.text:
            try:
                texts[name] = cell_text(fields.get(name, ""))
            except UnreadableError as error:
                fault = Reject(error.reason, error.detail, position, record_id=record_id)
        if fault and not any(map(str.strip, texts.values())):
            return fault
        return self.document(self._joined(texts, fields), fields, position, lacks_text=bool(fault))

    def document(
        self, text: str, fields: Fields, position: str, *, lacks_text: bool = False
    ) -> Document:
        used = self.used
        meta = [field for field in fields.items() if field[1] and field[0] not in used]
        date = None
        warnings: tuple[str, ...] = ("text_missing",) if lacks_text else ()
        if self.date and (written := _value(fields, self.date)):
            date = parse_date(written)
            if date is None:
                meta.append((self.date, written))
                warnings += ("unreadable_date",)
        record_id, patient = _value(fields, self.record_id), _value(fields, self.patient)
        if patient and patient.removesuffix(".0").isdecimal():
            patient = patient.removesuffix(".0")  # pandas adds it in a column that has gaps.
        title = _value(fields, self.title)
        return Document(
            text, position, "", record_id, patient, date, title, meta, warnings, self._use
        )

    def _joined(self, texts: Fields, fields: Fields) -> str:
        if not self.has_headings:
            text = texts[self.text[0]]
            named = self.section and heading_of(fields.get(self.section, ""))
            is_wanted = named and needs_heading(named) and text and named not in text[:_OPENING]
            return join_sections([(str(named), text)]) if is_wanted else text
        filled = ((name, text) for name, text in texts.items() if text.strip())
        return join_sections((heading_of(name) or name, text) for name, text in filled)


def standard_document(
    text: str, fields: Fields, options: ReadOptions, position: str, *, lacks_text: bool = False
) -> Document:
    """For a format that says where `patient` and `date` are. An option may name another field."""
    named = Layout.of((), [name for name, value in fields.items() if value], options)
    layout = replace(named, patient=named.patient or "patient", date=named.date or "date")
    return layout.document(text, fields, position, lacks_text=lacks_text)


def _value(fields: Fields, name: str | None) -> str | None:
    value = name and fields.get(name, "").strip()
    if value and value.startswith('="'):  # So a CSV file makes Excel keep leading zeros.
        value = value[1:].strip('"')
    return value if value and not is_null(value) else None

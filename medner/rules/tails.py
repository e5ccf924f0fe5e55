"""The few words after each entity, and columns of what a reader makes of them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Codes, Ints, Mask, kernel
from medner.codes import character_class
from medner.folding import FoldedText
from medner.rules.columns import NONE, take
from medner.rules.patterns import any_of
from medner.rules.quantities import Place
from medner.schemas import STRING
from medner.spans import Spans

REMEMBERED = 50_000
"""How many readings a reader keeps. Notes repeat themselves."""
ENDS_SENTENCE = character_class("。;\n")
ENDS_CLAUSE = character_class(",。;\n")
DIGITS = character_class("0123456789")

_LONGEST_TAIL = 80
_COMMA = ord(",")

_Reading = TypeVar("_Reading")


def tails_of(
    text: FoldedText, starts: Ints, limits: Ints, stops: Mask, goes_on: Mask = DIGITS
) -> Spans:
    """From each start up to the next of the sorted `limits`, or through one of `stops`.

    A comma is no stop before a character that `goes_on`, as in 1,200.
    """
    nearest = np.append(limits, len(text))[limits.searchsorted(starts)]
    ends = np.minimum(nearest, starts + _LONGEST_TAIL)
    return Spans(starts, _through_stops(text.codes, starts, ends, stops, goes_on))


def read_distinct(
    text: FoldedText, spans: Spans, reader: Callable[[str], _Reading]
) -> tuple[list[_Reading], Ints]:
    """The reading of each distinct string, and which of them each span has."""
    strings = text.terms(spans).dictionary_encode()
    return [*map(reader, strings.dictionary.to_pylist())], strings.indices.to_numpy()


class Sheet(Generic[_Reading]):
    """Rows that each have one of some readings, or NONE. A reading's places count from `origin`."""

    def __init__(
        self, text: FoldedText, readings: Sequence[_Reading], which: Ints, origin: Ints
    ) -> None:
        self.text = text
        self.readings = readings
        self.which = which
        self.origin = origin
        self._chosen = pa.array(which, mask=which == NONE)

    def column(self, values: Iterable[object], kind: pa.DataType = STRING) -> pa.Array:
        """`values` has an entry for each reading."""
        return pa.array([*values], kind).take(self._chosen)

    def spans(self, places: Iterable[Place | None]) -> Spans:
        """In the whole text. They are empty where a row has no such place."""
        ends = chain.from_iterable(place or (0, 0) for place in (*places, None))
        table = np.fromiter(ends, np.int64).reshape(-1, 2)[self.which]
        return Spans(self.origin + table[:, 0], self.origin + table[:, 1])

    def quotes(self, places: Iterable[Place | None]) -> pa.Array:
        return quoted(self.text, self.spans(places))


def quoted(text: FoldedText, spans: Spans) -> pa.Array:
    """The source's own words for each span, and null for an empty one."""
    has_words = spans.length > 0
    if has_words.all():
        return text.mentions(spans)
    if not has_words.any():
        return pa.nulls(len(spans), STRING)
    return take(text.mentions(spans[has_words]), np.where(has_words, has_words.cumsum() - 1, NONE))


def end_in(strings: pa.Array, endings: Iterable[str]) -> Mask:
    return pc.match_substring_regex(strings, f"{any_of(endings)}$").to_numpy(zero_copy_only=False)


def spread(columns: dict[str, pa.Array], rows: Ints, count: int) -> dict[str, pa.Array]:
    """Columns for `count` entities, from those for some `rows`. Empty ones are left out."""
    index = np.full(count, NONE)
    index[rows] = np.arange(len(rows))
    chosen = pa.array(index, mask=index == NONE)
    return {
        name: values.take(chosen)
        for name, values in columns.items()
        if values.null_count < len(values)
    }


@kernel
def _through_stops(codes: Codes, starts: Ints, ends: Ints, stops: Mask, goes_on: Mask) -> Ints:
    ends = ends.copy()
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            if stops[codes[at]] and not (codes[at] == _COMMA and goes_on[codes[at + 1]]):
                ends[row] = at + 1
                break
    return ends

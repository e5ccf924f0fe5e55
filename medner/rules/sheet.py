"""The words after each entity, and a sheet for what is read in them.

Few entities have a value, so these rules go through them one by one.
"""

import re
import sys
from itertools import repeat

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import to_string
from medner.entities import Annotations
from medner.folding import FoldedText
from medner.rules.quantities import Place
from medner.schemas import NUMBER, STRING
from medner.spans import first_after

REMEMBERED = 50_000
"""How many readings a reader keeps. Notes repeat themselves."""
SENTENCE = re.compile(r"[^。;\n]*.?", re.DOTALL)
CLAUSE = re.compile(r"(?:[^,。;\n]++|,(?=\d))*+.?", re.DOTALL)

_LONGEST_TAIL = 80
_COLUMNS = {"value": NUMBER, "value_text": STRING, "unit": STRING}


def tail_at(text: str, at: int, reach: re.Pattern[str], limit: int = sys.maxsize) -> str:
    """The rest of a SENTENCE or CLAUSE, with the mark that ends it."""
    found = reach.match(text, at, min(limit, at + _LONGEST_TAIL))
    return found[0] if found else ""


def tails_of(text: str, starts: Ints, reach: re.Pattern[str], limits: Ints) -> list[str]:
    """The tail at each start, cut off at the next of the sorted `limits`."""
    ends = np.minimum(first_after(limits, starts, len(text)), starts + _LONGEST_TAIL)
    tails = map(reach.match, repeat(text), starts.tolist(), ends.tolist())
    return [tail[0] if tail else "" for tail in tails]


def have_values(batch: Batch) -> Mask:
    """Which entities have been given a value, in figures or in words."""
    found = np.zeros(len(batch.entities), np.bool_)
    for name in batch.annotations.columns.keys() & {"value", "value_text"}:
        found |= batch.annotations.columns[name].is_valid().to_numpy(zero_copy_only=False)
    return found


class Source:
    """The way back from places in the folded text to the source's own words."""

    def __init__(self, text: FoldedText) -> None:
        self.index = text.source_index.data
        self._string = to_string(text.source_codes)
        long = text.spelled_out  # such as &plusmn;, which is one folded character
        self._long_ends = dict(zip(long.start.tolist(), long.end.tolist(), strict=True))

    def end_of(self, end: int) -> int:
        """Where a stretch that ends at a folded place ends in the source."""
        last = self.index[end - 1]
        return self._long_ends.get(last, last + 1)

    def quote(self, place: Place, origin: int = 0) -> str:
        """`place` counts from `origin`."""
        return self._string[self.index[origin + place[0]] : self.end_of(origin + place[1])]


class Sheet(dict[str, dict[int, str | float | None]]):
    """Columns and attributes by name, with cells by entity's row: `sheet["unit"][row] = "mg"`."""

    def __init__(self, text: FoldedText, entities: int) -> None:
        self.quote = Source(text).quote
        self._entities = entities

    def __missing__(self, name: str) -> dict[int, str | float | None]:
        return self.setdefault(name, {})

    def annotations(self) -> Annotations:
        arrays = {name: self._array(name) for name in self}
        columns = {name: arrays.pop(name) for name in _COLUMNS if name in arrays}
        return Annotations(columns, arrays)

    def _array(self, name: str) -> pa.Array:
        """With null for each entity that has no cell."""
        cells = self[name]
        place = np.full(self._entities, len(cells))
        place[[*cells]] = np.arange(len(cells))
        return pa.array([*cells.values(), None], _COLUMNS.get(name, STRING)).take(place)

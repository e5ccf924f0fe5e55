"""A table's cells in columns, with the line of each row."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.sources.lines import Lines
from medner.sources.rows import WORKBOOK_SUFFIXES, find_separator, read_rows


@dataclass(frozen=True, slots=True)
class Cells:
    rows: pa.ListArray
    """Trimmed strings."""
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Mask) -> "Cells":
        kept = self.rows[rows] if isinstance(rows, slice) else self.rows.filter(rows)
        return Cells(kept, self.lines[rows])

    def column(self, number: int) -> pa.Array:
        """Empty where a row ends before it."""
        offsets = self.rows.offsets.to_numpy()
        cells = offsets[:-1] + number
        return self.rows.values.take(pa.array(cells, mask=cells >= offsets[1:])).fill_null("")

    def filled(self, start: int = 0) -> Ints:
        """How many cells of each row, from the column `start` on, are not empty."""
        offsets = self.rows.offsets.to_numpy()
        counts = np.append(0, np.cumsum(pc.binary_length(self.rows.values).to_numpy() > 0))
        return counts[offsets[1:]] - counts[np.minimum(offsets[:-1] + start, offsets[1:])]


def read_cells(path: Path, headers: Collection[str]) -> Cells:
    """The rows that are neither empty nor a comment, which begins with #."""
    rows, lines = _split(path, headers)
    trimmed = pa.ListArray.from_arrays(rows.offsets, pc.utf8_trim_whitespace(rows.values))
    cells = Cells(trimmed, lines)
    is_comment = pc.starts_with(cells.column(0), "#").to_numpy(zero_copy_only=False)
    return cells[cells.filled() > is_comment]


def _split(path: Path, headers: Collection[str]) -> tuple[pa.ListArray, Ints]:
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        with path.open("rb") as stream:
            source = Lines(stream)
            separator, text = find_separator(source, headers), source.text.read()
        # Without quotes, which few tables have, Arrow splits one ten times as fast as a parser.
        if '"' not in text:
            lines = pc.split_pattern([text.replace("\r\n", "\n").replace("\r", "\n")], "\n").values
            return pc.split_pattern(lines, separator), np.arange(1, len(lines) + 1)
    rows = read_rows(path, names=headers)
    cells = pa.array([row.cells for row in rows], pa.list_(pa.string()))
    return cells, np.array([row.line for row in rows], np.int64)

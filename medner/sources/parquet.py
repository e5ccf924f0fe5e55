"""Documents from Parquet."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from medner.sources.fields import read_fields
from medner.sources.json_records import flatten
from medner.sources.layouts import Fields
from medner.sources.records import Part, ReadOptions, Record

_BATCH_ROWS = 128
# Each part decodes its row group from the start, so many parts of one group would be quadratic.
_MAX_PARTS_OF_GROUP = 32


def split_parquet(
    stream: BinaryIO, start: Part, options: ReadOptions, target_bytes: int
) -> list[Part]:
    """Small row groups are joined and large ones are cut, by their uncompressed size."""
    metadata = pq.read_metadata(stream)
    cuts, row, size = set(), 0, 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        if size >= target_bytes:
            cuts.add(row)
            size = 0
        pieces = min(group.total_byte_size // target_bytes, _MAX_PARTS_OF_GROUP)
        cuts.update(row + group.num_rows * piece // pieces for piece in range(pieces))
        row += group.num_rows
        size += group.total_byte_size
    firsts = sorted(cuts | {0})
    return [Part(first, stop) for first, stop in zip_longest(firsts, firsts[1:])]


def read_parquet(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    # With a buffer, a row group is read page by page instead of whole.
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    return read_fields(lambda start: _rows(file, start.first), part, options)


def _rows(file: pq.ParquetFile, skip: int) -> Iterator[Fields]:
    for group in range(file.num_row_groups):
        if skip >= (count := file.metadata.row_group(group).num_rows):
            skip -= count
            continue
        for batch in file.iter_batches(_BATCH_ROWS, row_groups=[group], use_threads=False):
            names = batch.schema.names
            for values in zip(*map(_values, batch.slice(skip).columns), strict=True):
                yield flatten(dict(zip(names, values, strict=True)))
            skip = max(skip - len(batch), 0)


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    # Hive and Impala store strings as bytes, and no writer is sure to have checked its UTF-8.
    if column.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        values = column.cast(pa.large_binary()).to_pylist()
        return [value.decode(errors="replace") if value else "" for value in values]
    return [*map(_value, column)]


def _value(scalar: pa.Scalar) -> Any:
    """Python's times hold neither nanoseconds nor the year 10000, so Arrow spells those out."""
    try:
        return scalar.as_py()
    except (ValueError, OverflowError):
        if isinstance(scalar, pa.StructScalar):
            return {name: _value(field) for name, field in scalar.items()}
        if isinstance(scalar, pa.ListScalar):
            return [*map(_value, scalar.values)]
        return scalar.cast(pa.string()).as_py()

"""Text formats with many records a file: reading them in parts, and where to cut them.

`cut` finds record boundaries with the parser that reads the records, on decoded text. So no
quoting and no encoding can make a part start in the middle of a record.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import BinaryIO

from medner.sources import limits
from medner.sources.decoding import open_text
from medner.sources.records import Part, Reject


class Lines:
    """The decoded lines of a stream, counted. It can go back to the start of any part."""

    def __init__(self, stream: BinaryIO, encoding: str | None = None) -> None:
        self._stream = stream
        self.text = open_text(stream, encoding)
        self.number = 0
        """The number of the line that was read last, from 1."""
        self._last = ""

    def __iter__(self) -> Iterator[str]:
        """Lines with their ends. Of a line over the limit, only enough is kept to tell so."""
        limit = limits.MAX_DOCUMENT_CHARACTERS
        while line := self.text.readline(limit + 1):
            rest = line
            while len(rest) > limit and rest[-1] not in "\r\n":
                rest = self.text.readline(limit + 1)
            self.number, self._last = self.number + 1, line
            yield line

    def seek(self, part: Part) -> None:
        self.text.seek(part.offset)
        self.number = part.line

    def cut(self, last_lines: Iterable[int], start: Part, *, target_bytes: int) -> list[Part]:
        """Parts, given the last line of each record as a parser reads them from `start` on.

        If the file ends with a line feed, the last part is empty: it is whatever gets appended.
        """
        starts, count, goal = [start], start.first, start.offset + target_bytes
        for count, last_line in enumerate(last_lines, start.first + 1):
            if last_line == self.number and (size := self._stream.tell()) >= goal:
                starts.append(Part(count, None, self.text.tell(), self.number))
                goal = size + target_bytes
        starts = [part for part in starts if part.first < count] or [start]
        if self._last.endswith("\n"):
            starts.append(Part(count, None, self.text.tell(), self.number))
        return [*(part._replace(stop=after.first) for part, after in pairwise(starts)), starts[-1]]


def too_long(line: int) -> Reject:
    return Reject(
        "too_large", f"Line {line} is over {limits.MAX_DOCUMENT_CHARACTERS:,} characters."
    )

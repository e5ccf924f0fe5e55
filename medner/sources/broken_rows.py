"""Rejoins the rows of an export that leaves line breaks in cells without quotes."""

import re
from collections.abc import Iterable, Iterator, Sequence

from medner.sources.columns import has_role, heading_of, is_prose
from medner.sources.headers import NUMBER_OR_CODE, column
from medner.sources.readable import HAN
from medner.sources.records import Reject
from medner.sources.rows import Row

Named = tuple[list[str], Row]

_LONGEST_NAME = 4
_SENTENCE_MARK = re.compile("[，。；：、]")
_GAP = re.compile("[ :/]")
_FOOTER = re.compile(
    r"\W*(?:共\s*\d+\s*[条行]|[合总]计|制表|导出|打印|已选择"
    r"|\d+ (?:rows?|行)|total|generated|exported)|[`=-]{3,}$",
    re.IGNORECASE,
)


class BrokenRows:
    """A line is the rest of a cell if it doesn't begin as the table's rows do."""

    def __init__(self, names: list[str], head: Sequence[Row]) -> None:
        self._names = names
        whole = [row for row in head if len(row.cells) >= len(names)] or head
        self._is_text = [
            has_role(name, "text") or bool(heading_of(name)) or is_prose(column(whole, number))
            for number, name in enumerate(names)
        ]
        firsts = column(whole, 0)
        self._begins_with_code = 2 * sum(map(str.isascii, firsts)) >= len(firsts)
        self._begins_with_word = not any(map(_GAP.search, firsts))

    def is_piece(self, row: Row) -> bool:
        if len(self._names) < 2 or not row.cells:
            return False
        first, is_short = row.cells[0].strip(), len(row.cells) < len(self._names)
        if self._is_text[0]:
            return len(row.cells) == 1
        if len(row.cells) == 1:
            return not NUMBER_OR_CODE.fullmatch(first) or not first.isalnum()
        if first.isascii():
            return is_short and self._begins_with_word and bool(_GAP.search(first))
        if not is_short:
            is_no_id = has_role(self._names[0], "id") and not re.search(r"\d", first)
            return self._begins_with_code and (is_no_id or bool(_SENTENCE_MARK.search(first)))
        is_name = len(first) <= _LONGEST_NAME and first.isalpha()
        return bool(HAN.search(first)) and (self._begins_with_code or not is_name)

    def mend(self, rows: Iterable[Named]) -> Iterator[Named]:
        """The rows with their pieces joined. A piece that fits nowhere gets a fault."""
        held: Named | None = None
        for names, row in rows:
            # Most rows are whole and begin with a code, which no piece does.
            is_plain = len(row.cells) >= len(names) > 1 and row.cells[0].isascii()
            if names is self._names and (not is_plain or self._is_text[0]):
                if held and held[0] is names and self._continues(held[1], row):
                    held = names, _joined(held[1], row)
                    continue
                if self.is_piece(row) and not self._is_text[0]:
                    detail = (
                        f"Line {row.line} does not begin as a row does. "
                        "A line break in a cell without quotes may have cut it off."
                    )
                    row = row._replace(cells=[], fault=Reject("bad_record", detail))
            if held:
                yield held
            held = names, row
        if held:
            yield held

    def _continues(self, above: Row, row: Row) -> bool:
        if not (above.cells and row.cells):
            return False
        fits = len(above.cells) + len(row.cells) - 1 <= len(self._names)
        if not (fits and self._is_text[len(above.cells) - 1]):
            return False
        if self._is_text[0]:
            return self.is_piece(above)
        return self.is_piece(row) and not _FOOTER.match(row.cells[0])


def _joined(above: Row, row: Row) -> Row:
    cell = above.cells[-1] + "\n" * (row.line - above.last_line) + row.cells[0]
    return row._replace(line=above.line, cells=[*above.cells[:-1], cell, *row.cells[1:]])

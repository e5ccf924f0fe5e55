"""Terms in columns, and their rewriting into plainer or broader words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from medner.arrays import Codes, Ints, Mask, offsets_of
from medner.bundled import BUNDLED
from medner.spans import Spans
from medner.text.codes import NEWLINE, SPACE, Strings, to_codes, to_strings
from medner.text.folding import fold_terms
from medner.text.lexicon import Lexicon

LINKING = BUNDLED / "linking"

_START = ord("\r")  # Folded text never holds one.


@dataclass(frozen=True, slots=True)
class Terms:
    """Folded terms. In `codes`, a line feed follows each, and none is inside one."""

    codes: Codes
    spans: Spans

    @classmethod
    def of(cls, folded: Strings) -> Self:
        codes, offsets = to_codes(folded)
        codes[codes == NEWLINE] = SPACE
        codes[offsets[1:] - 1] = NEWLINE
        return cls(codes, Spans(offsets[:-1], offsets[1:] - 1))

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: Ints | Mask) -> "Terms":
        return Terms(self.codes, self.spans[rows])

    def strings(self) -> pa.Array:
        return to_strings(self.codes, self.spans)

    def arrays(self) -> tuple[Codes, Ints, Ints]:
        """The form that kernels take."""
        return self.codes, self.spans.start, self.spans.end


class Rewriter:
    """Replaces words by the first column of their row in a bundled table, longest first.

    A word that begins with ^ or ends with $ counts only at that end of a term.
    """

    def __init__(self, table: str) -> None:
        pairs = [(new, old) for new, olds in bundled_rows(table) for old in olds.split("|")]
        words = fold_terms([old for _, old in pairs]).to_pylist()
        self._lexicon = Lexicon([w.replace("^", chr(_START)).replace("$", "\n") for w in words])
        self._new = Terms.of(fold_terms([new for new, _ in pairs]))

    def __call__(self, terms: Terms) -> Terms:
        # Each term is copied with the characters around it, and the first becomes its start mark.
        framed = Spans(terms.spans.start - 1, terms.spans.end + 1)
        codes = terms.codes[framed.positions()]
        bounds = offsets_of(framed.length)
        codes[bounds[:-1]] = _START
        old, word = self._lexicon.longest(codes)
        # An ending is not dropped to leave one character: 热证 is not 热.
        at_end = codes[old.end - 1] == NEWLINE
        kept = ~(at_end & (codes[old.start - 2] == _START))
        old = Spans(old.start + (codes[old.start] == _START), old.end - at_end)[kept]

        new = self._new.spans[word[kept]]
        pieces = np.empty((2, 2 * len(old) + 1), np.int64)
        pieces[:, 1::2] = new.start + len(codes), new.end + len(codes)
        pieces[0, 0], pieces[0, 2::2] = 0, old.end
        pieces[1, :-1:2], pieces[1, -1] = old.start, len(codes)
        codes = np.concatenate([codes, self._new.codes])[Spans(*pieces).positions()]
        return Terms(
            codes, Spans(np.flatnonzero(codes == _START) + 1, np.flatnonzero(codes == NEWLINE))
        )


def bundled_rows(table: str) -> Iterator[list[str]]:
    """The cells of a bundled table below its header."""
    return (line.split("\t") for line in (LINKING / table).read_text("utf-8").splitlines()[1:])

"""Terms in columns, and their rewriting into plainer or broader words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from medner.arrays import Codes, Ints, Mask
from medner.bundled import BUNDLED, bundled_rows
from medner.codes import NEWLINE, SPACE, Strings, to_codes, to_strings
from medner.folding import fold_terms
from medner.spans import Spans
from medner.text.lexicon import Lexicon

LINKING = BUNDLED / "linking"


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

    A word that ends with $ counts only at the end of a term.
    """

    def __init__(self, table: str) -> None:
        pairs = [
            (new, old) for new, olds in bundled_rows(f"linking/{table}") for old in olds.split("|")
        ]
        words = fold_terms([old for _, old in pairs]).to_pylist()
        self._lexicon = Lexicon([w.replace("$", "\n") for w in words])
        self._new = Terms.of(fold_terms([new for new, _ in pairs]))

    def __call__(self, terms: Terms) -> Terms:
        codes = terms.codes[Spans(terms.spans.start, terms.spans.end + 1).positions()]
        old, word = self._lexicon.longest(codes)
        at_end = codes[old.end - 1] == NEWLINE
        # An ending is not dropped to leave one character: 热证 is not 热.
        kept = ~at_end | (codes[old.start - 2] != NEWLINE)
        old, new = Spans(old.start, old.end - at_end)[kept], self._new.spans[word[kept]]

        # What lies between the old words alternates with the new words.
        start, end = np.empty((2, 2 * len(old) + 1), np.int64)
        start[0], start[1::2], start[2::2] = 0, new.start + len(codes), old.end
        end[:-1:2], end[1::2], end[-1] = old.start, new.end + len(codes), len(codes)
        codes = np.concatenate([codes, self._new.codes])[Spans(start, end).positions()]
        ends = np.flatnonzero(codes == NEWLINE)
        return Terms(codes, Spans(np.concatenate([[0], ends + 1])[:-1], ends))

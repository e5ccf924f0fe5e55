"""The view of a text that models and matchers read, and the way back to its source.

Folding replaces a character by one other or drops it, and never adds one. So each folded
character has exactly one place in the source.
"""

import unicodedata
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain

import numpy as np
import opencc
import pyarrow as pa

from medner.arrays import Codes, Ints, Mask
from medner.bundled import bundled_rows
from medner.codes import CODE_POINTS, NEWLINE, Strings, to_codes, to_string, to_strings
from medner.spans import Spans

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufe0e\ufe0f\ufeff"
_DROPPED = -1
# Text copied from Word keeps the private codes of its Symbol and Wingdings fonts.
_PRIVATE_SIGNS = dict(zip("\uf06d\uf0b1\uf0b4\uf052\uf0fe\uf0a8\uf0a3", "Μ±×☑☑□□", strict=True))
_BOXES = dict.fromkeys("◻◽⬜▢❏❐❑❒", "□") | dict.fromkeys("🗹🗸", "☑")
_COMMON_HAN = range(0x3400, 0xA000)
_WITH_OTHER_FORMS = (
    range(0x80, 0x500),  # Latin, Greek, Cyrillic
    range(0x2000, 0x2070),  # spaces and dashes
    range(0x2100, 0x2190),  # letter-like signs and Roman numerals
    range(0x2E80, 0x3040),  # radicals and CJK punctuation
    range(0xF900, 0xFB00),  # compatibility ideographs
    range(0xFE30, 0xFFF0),  # small and full-width forms
)

IS_HAN = np.zeros(CODE_POINTS, np.bool_)
IS_HAN[0x3400:0xA000] = IS_HAN[0x20000:0x32400] = True


@dataclass(frozen=True)
class FoldedText:
    """Some documents, joined, each followed by a line feed."""

    codes: Codes
    source_codes: Codes
    source_index: Ints
    """For each folded character, its index in `source_codes`."""
    source_offsets: Ints
    """Where each document starts in `source_codes`, followed by the end."""
    spelled_out: Spans = field(default_factory=Spans.empty)
    """Stretches of `source_codes` that are one character in the view, such as &plusmn; for ±."""

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def string(self) -> str:
        """The folded text with the same indices as `codes`, for regular expressions."""
        return to_string(self.codes)

    @cached_property
    def documents(self) -> Spans:
        """Each document with its closing line feed."""
        return Spans.between(self.source_index.searchsorted(self.source_offsets))

    def document_of(self, positions: Ints) -> Ints:
        return self.documents.end.searchsorted(positions, side="right")

    def to_source(self, spans: Spans) -> Spans:
        """The stretch of `source_codes` that each non-empty folded span came from."""
        end = self.source_index[spans.end - 1] + 1
        if len(self.spelled_out):
            row = self.spelled_out.containing(end - 1)
            end = np.where(row >= 0, self.spelled_out.end[row], end)
        return Spans(self.source_index[spans.start], end)

    def from_source(self, spans: Spans) -> Spans:
        """What is left of each stretch of `source_codes`. It is empty where all was dropped."""
        return Spans(*self.source_index.searchsorted((spans.start, spans.end)))

    def terms(self, spans: Spans) -> pa.Array:
        """The folded text of each span."""
        return to_strings(self.codes, spans)

    def mentions(self, spans: Spans) -> pa.Array:
        """The source's own text of each non-empty span."""
        return to_strings(self.source_codes, self.to_source(spans))

    def without(self, dropped: Mask) -> "FoldedText":
        """The view without some characters. Each document keeps its closing line feed."""
        if not dropped.any():
            return self
        kept = ~dropped
        kept[self.documents.end - 1] = True
        return replace(self, codes=self.codes[kept], source_index=self.source_index[kept])


def fold(texts: Strings) -> FoldedText:
    """Fold width, case, script, variants and line ends, and drop invisible characters."""
    source, offsets = to_codes(texts)
    codes = _folding_table().take(source)
    # CR LF becomes one line feed. A lone CR has been folded into one.
    codes[:-1][(source[:-1] == ord("\r")) & (source[1:] == NEWLINE)] = _DROPPED
    (kept,) = (codes != _DROPPED).nonzero()
    return FoldedText(codes.take(kept), source, kept, offsets)


def fold_terms(terms: Strings) -> pa.Array:
    """Fold the entries of a word list as text is folded, so that they can match it."""
    text = fold(terms)
    return text.terms(Spans(text.documents.start, text.documents.end - 1))


@cache
def _folding_table() -> Codes:
    table = np.arange(CODE_POINTS, dtype=np.int32)
    for code in chain(range(ord("a"), ord("z") + 1), *_WITH_OTHER_FORMS):
        # NFKC would spell Ⅲ as III and ㎏ as kg, and so move every later offset.
        form = unicodedata.normalize("NFKC", chr(code)).upper()
        if len(form) == 1:
            table[code] = ord(form)
    for sign, usual in (_PRIVATE_SIGNS | _BOXES).items():
        table[ord(sign)] = ord(usual)
    table[[ord(space) for space in "\t\0"]] = ord(" ")
    table[[ord(end) for end in "\r\v\f\x85\u2028\u2029"]] = NEWLINE

    script = np.arange(CODE_POINTS, dtype=np.int32)
    simplified = opencc.OpenCC("t2s").convert(" ".join(map(chr, _COMMON_HAN)))
    forms, han = to_codes([simplified])[0][::2], np.array(_COMMON_HAN)
    # Few fonts and no book have the simplified forms beyond U+FFFF, such as that of 瞤.
    is_rare = forms > 0xFFFF
    script[han[~is_rare]] = forms[~is_rare]
    script[forms[is_rare]] = han[is_rare]
    variants = np.arange(CODE_POINTS, dtype=np.int32)
    for standard, spellings in bundled_rows("text/variants.tsv"):
        # Listing a character as its own variant overrules OpenCC: 癥 is not 症.
        listed = [ord(spelling) for spelling in spellings]
        script[listed] = variants[listed] = ord(standard)

    table = variants[script[table]]
    table[[ord(character) for character in _INVISIBLE]] = _DROPPED
    return table

"""Which side of the body an entity is on."""

import numpy as np
import pyarrow as pa

from medner.arrays import Ints
from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Annotations, Relations
from medner.rules.pack import RulePack
from medner.spans import Spans, is_at

_MAY_PART = character_class(" :")
_LEFT, _RIGHT = 1, 2
_BITS = {"left": _LEFT, "right": _RIGHT, "both": _LEFT | _RIGHT}
_NAMES = pa.array([None, *_BITS], pa.string())
"""By those bits."""


def find_sides(batch: Batch, rules: RulePack, sites: Relations) -> Annotations:
    """The side in an entity's name; else that of a word that touches it; else that of its sites."""
    words, word = rules["sides"].lexicon.longest(batch.text.codes)
    bits = rules.compiled(_compile_sides)[word]
    words, bits = words[bits > 0], bits[bits > 0]
    if not len(words):
        return Annotations()
    spans, codes = batch.entities.spans, batch.text.codes
    side = _sides_in(spans, words, bits)
    # The side of each character of those words, and of the last of each body part.
    marked = np.zeros(len(codes), np.int8)
    is_part = batch.are("body_part") & (side > 0)
    marked[spans.end[is_part] - 1] = side[is_part]
    marked[words.positions()] = bits.repeat(words.length)
    before = spans.start - 1 - _MAY_PART[codes[spans.start - 1]]
    side = np.where(side, side, marked[before])
    # 耳鸣(左)
    is_bracketed = (codes[words.start - 1] == ord("(")) & (codes[words.end] == ord(")"))
    is_named_after = is_at(spans.end + 1, words.start[is_bracketed]) & (side == 0)
    side[is_named_after] = marked[spans.end[is_named_after] + 1]

    if len(sites.head):
        of_sites = np.zeros_like(side)
        np.bitwise_or.at(of_sites, sites.head, side[sites.tail])
        side = np.where(side, side, of_sites)
    side[batch.are("drug", "remedy", "effect", "degree", "syndrome", "cause")] = 0
    return Annotations({"side": _NAMES.take(side)})


def _sides_in(spans: Spans, words: Spans, bits: Ints) -> Ints:
    """By the first and the last word that each span overlaps: 左、右肾积水 has both."""
    first = words.end.searchsorted(spans.start, side="right")
    last = words.start.searchsorted(spans.end) - 1
    return np.where(first <= last, bits.take(first, mode="clip") | bits[last], 0)


def _compile_sides(rules: RulePack) -> Ints:
    table = rules["sides"]
    return np.array([_BITS.get(table.name_of[word], 0) for word in table.words], np.int64)

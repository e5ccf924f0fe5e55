"""Which side of the body an entity is on."""

import numpy as np
import pyarrow as pa

from medner.arrays import Codes, Ints, Mask, kernel
from medner.batch import Batch
from medner.entities import Annotations, Relations
from medner.rules.pack import RulePack

_SPACE, _COLON, _OPEN, _CLOSE = map(ord, " :()")
_ADDS_ANOTHER = tuple(map(ord, "并伴,"))
_LEFT, _RIGHT = 1, 2
_BITS = {"left": _LEFT, "right": _RIGHT, "both": _LEFT | _RIGHT}
_NAMES = pa.array([None, *_BITS], pa.string())
"""By those bits."""


def find_sides(batch: Batch, rules: RulePack, sites: Relations) -> Annotations:
    """The side in an entity's name; else that of a word that touches it; else that of its sites."""
    codes, spans = batch.text.codes, batch.entities.spans
    words, word = rules["sides"].lexicon.longest(codes)
    if not len(words):
        return Annotations()
    marked = np.zeros(len(codes), np.int64)
    marked[words.positions()] = rules.compiled(_compile_sides)[word].repeat(words.length)
    side = _sides(codes, marked, spans.start, spans.end, batch.are("body_part"))
    lacks_one = side[sites.head] == 0
    np.bitwise_or.at(side, sites.head[lacks_one], side[sites.tail[lacks_one]])
    side[batch.are("drug", "remedy", "effect", "degree", "syndrome", "cause")] = 0
    return Annotations({"side": _NAMES.take(side)})


def _compile_sides(rules: RulePack) -> Ints:
    table = rules["sides"]
    return np.array([_BITS.get(table.name_of[word], 0) for word in table.words], np.int64)


@kernel
def _sides(codes: Codes, marked: Ints, start: Ints, end: Ints, is_part: Mask) -> Ints:
    """`marked` is the side of each character. A body part with a side passes it on as they do."""
    side = np.zeros(len(start), np.int64)
    for row in range(len(start)):
        for at in range(start[row], end[row]):
            if side[row] and codes[at] in _ADDS_ANOTHER:  # 右肺癌伴双肺转移
                break
            side[row] |= marked[at]
    for row in range(len(start)):
        if is_part[row] and side[row]:
            marked[end[row] - 1] = side[row]
    for row in range(len(start)):
        before, after = start[row] - 1, end[row]
        side[row] = side[row] or marked[before - (codes[before] in (_SPACE, _COLON))]
        if not side[row] and codes[after] == _OPEN:  # 耳鸣(左)
            after += 1
            while marked[after]:
                after += 1
            side[row] = marked[after - 1] if codes[after] == _CLOSE else 0
    return side

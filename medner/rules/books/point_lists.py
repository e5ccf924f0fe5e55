"""Lists of acupoints under a complaint: 腹胀:尺泽 阴市 三里. They are relations, and no entries."""

from bisect import bisect_right
from itertools import product

import numpy as np

from medner.batch import Batch
from medner.entities import Relations
from medner.rules.books.outline import Marks
from medner.rules.lazy import deferred

# 尺泽 阴市(灸) 三里; 内庭二穴、侠溪二穴
_POINT_LIST = deferred(r"(?:[㐀-鿿]{2,6}(?:\([^()]{0,30}\))?(?:[ 、]+|(?=[。\n])))+")
_LABEL_OF_LIST = deferred(r"[^。:\n]+:\n?\Z|(?<![^\n])[^:\n]+\n\Z")
_LONGEST_LABEL = 40


def relate_point_lists(batch: Batch) -> list[Relations]:
    """Each point of a list treats the findings before its colon, or on the line above it."""
    if batch.are("acupoint").sum() < 2:
        return []
    text, findings = batch.text.string, Marks(batch, "indication")
    pairs: list[tuple[int, int]] = []
    points = Marks(batch, "acupoint")
    listed_to, book_starts = 0, batch.text.documents.start.tolist()
    for _, start, _ in points.within(0, len(text)):
        if start < listed_to or text[start - 1] not in ":\n":
            continue
        items = _POINT_LIST.match(text, start)
        if items and len(rows := points.touching(*items.span())) > 1:
            listed_to, floor = (
                items.end(),
                max(start - _LONGEST_LABEL, book_starts[bisect_right(book_starts, start) - 1]),
            )
            if label := _LABEL_OF_LIST.search(text, floor, start):
                pairs += product(rows, findings.touching(*label.span()))
    heads, tails = np.array(pairs, np.int64).reshape(-1, 2).T
    return [Relations("treats", heads, tails, "entry")]

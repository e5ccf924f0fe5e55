"""The best valid tag sequences for a group of windows, on the CPU.

Viterbi runs in both directions. Together the two give the best whole path through each tag of
each character: the highest is the character's tag, and its lead says how sure the model is.
"""

from typing import NamedTuple

import numpy as np

from medner.arrays import Floats, Ints, inner_kernel, kernel
from medner.model.tags import Tags, TagScheme
from medner.model.windows import Windows

_NEVER = np.float32(-np.inf)


class Transitions(NamedTuple):
    """A CRF's scores, by layer and tag."""

    start: Floats
    step: Floats
    end: Floats

    def only_valid(self, scheme: TagScheme) -> "Transitions":
        valid = scheme.may_open(), scheme.may_follow(), scheme.may_close()
        return Transitions(*(np.where(*pair, _NEVER) for pair in zip(valid, self, strict=True)))


class Tagging(NamedTuple):
    """A result by character and layer."""

    tags: Tags
    margins: Floats
    """How far the best path is ahead of the best one that tags this character otherwise."""


def decode(
    scores: Floats, windows: Windows, transitions: Transitions, type_counts: Ints, out: Tagging
) -> None:
    """Write the kept part of each window to `out`. Scores are by step, window, layer and tag."""
    read, kept = windows.read, windows.kept
    _decode(scores, read.start, read.length, kept.start, kept.end, *transitions, type_counts, *out)


@kernel
def _decode(
    scores: Floats,
    start: Ints,
    lengths: Ints,
    kept_start: Ints,
    kept_end: Ints,
    first: Floats,
    step: Floats,
    last: Floats,
    type_counts: Ints,
    tags: Tags,
    margins: Floats,
) -> None:
    steps, windows = scores.shape[:2]
    top, second = np.empty(windows, np.float32), np.empty(windows, np.float32)
    best = np.empty(windows, np.int64)
    for layer in range(len(type_counts)):
        count = 1 + 4 * type_counts[layer]
        # With the windows innermost, every loop below works on many of them at once.
        own = np.empty((steps, count, windows), np.float32)
        for at in range(steps):
            for window in range(windows):
                for tag in range(count):
                    own[at, tag, window] = scores[at, window, layer, tag]
        before = _sweep(own, np.zeros_like(lengths), first[layer], step[layer].T.copy(), 1)
        after = _sweep(own, lengths - 1, last[layer], step[layer], -1)
        for at in range(steps):
            _rank(before[at], own[at], after[at], best, top, second)
            for window in range(windows):
                place = start[window] + at
                if kept_start[window] <= place < kept_end[window]:
                    tags[place, layer] = best[window]
                    margins[place, layer] = top[window] - second[window]


@kernel
def _sweep(scores: Floats, origin: Ints, first: Floats, step: Floats, direction: int) -> Floats:
    """The best score that arrives at each step, tag and window, from each window's `origin`."""
    steps, count, windows = scores.shape
    targets, sources = np.nonzero(step[:count, :count] > _NEVER)
    arriving = np.full(scores.shape, _NEVER, np.float32)
    paths = np.zeros((count, windows), np.float32)
    for at in range(steps) if direction > 0 else range(steps - 1, -1, -1):
        for move in range(len(targets)):
            tag, source = targets[move], sources[move]
            gain = step[tag, source]
            for window in range(windows):
                score = paths[source, window] + gain
                arriving[at, tag, window] = max(arriving[at, tag, window], score)
        for window in range(windows):
            if origin[window] == at:
                for tag in range(count):
                    arriving[at, tag, window] = first[tag]
        for tag in range(count):
            for window in range(windows):
                paths[tag, window] = arriving[at, tag, window] + scores[at, tag, window]
    return arriving


@inner_kernel
def _rank(
    before: Floats, own: Floats, after: Floats, best: Ints, top: Floats, second: Floats
) -> None:
    """For each window, the best tag, and the scores of the best two."""
    for window in range(len(best)):
        top[window] = second[window] = _NEVER
    for tag in range(len(own)):
        for window in range(len(best)):
            score = before[tag, window] + own[tag, window] + after[tag, window]
            best[window] = tag if score > top[window] else best[window]
            second[window] = max(second[window], min(top[window], score))
            top[window] = max(top[window], score)

"""The best valid tag sequences for a group of windows, on the CPU.

Viterbi runs in both directions. Together the two give the best whole path through each tag of
each character: the highest is the character's tag, and its lead says how sure the model is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Floats, Ints, inner_kernel, kernel, vector_kernel
from medner.model.tags import Tags, TagScheme
from medner.model.windows import Windows

_NEVER = np.float32(-np.inf)
_LOWEST = np.float32(-1e30)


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
    start, lengths, kept = windows.read.start, windows.read.length, windows.kept
    for layer, types in enumerate(type_counts.tolist()):
        count = 1 + 4 * types
        first, last = transitions.start[layer, :count], transitions.end[layer, :count]
        step = transitions.step[layer, :count, :count].copy()
        best, margins = _best_tags(scores, layer, lengths, first, step, last)
        _write(best, margins, start, kept.start, kept.end, layer, *out)


@kernel
def _best_tags(
    scores: Floats, layer: int, lengths: Ints, first: Floats, step: Floats, last: Floats
) -> tuple[NDArray[np.int32], Floats]:
    """Tags and margins by step and window.

    With the windows innermost, every loop below works on many of them at once.
    """
    steps, windows, count = len(scores), len(lengths), len(step)
    back = step.T.copy()
    moves, moves_back = _valid_moves(step), _valid_moves(back)
    own = np.empty((steps, count, windows), np.float32)
    before = np.empty((steps, count, windows), np.float32)
    paths = np.empty((count, windows), np.float32)
    for at in range(steps):
        for window in range(windows):
            for tag in range(count):
                own[at, tag, window] = scores[at, window, layer, tag]
        if at:
            _add(before[at - 1], own[at - 1], paths)
            _advance(paths, moves, step, before[at])
        else:
            for window in range(windows):
                _begin(before[at], window, first)

    best = np.empty((steps, windows), np.int32)
    margins = np.empty((steps, windows), np.float32)
    after = np.zeros((count, windows), np.float32)
    top = np.empty(windows, np.float32)
    for at in range(steps - 1, -1, -1):
        for window in range(windows):
            if lengths[window] - 1 == at:
                _begin(after, window, last)
        _add(after, own[at], paths)
        _rank(before[at], paths, best[at], top, margins[at])
        _advance(paths, moves_back, back, after)
    return best, margins


@vector_kernel
def _begin(arriving: Floats, window: int, scores: Floats) -> None:
    for tag in range(len(scores)):
        arriving[tag, window] = scores[tag]


@vector_kernel
def _add(one: Floats, other: Floats, out: Floats) -> None:
    for tag in range(len(out)):
        for window in range(out.shape[1]):
            out[tag, window] = one[tag, window] + other[tag, window]


@vector_kernel
def _advance(paths: Floats, moves: Ints, step: Floats, arriving: Floats) -> None:
    """The best score that arrives at each tag from `paths`. For `moves`, see _valid_moves."""
    for tag in range(len(arriving)):
        for window in range(arriving.shape[1]):
            arriving[tag, window] = _NEVER
    for row in range(len(moves)):
        tag, a, b, c, d = moves[row, 0], moves[row, 1], moves[row, 2], moves[row, 3], moves[row, 4]
        to_a, to_b, to_c, to_d = step[a, tag], step[b, tag], step[c, tag], step[d, tag]
        for window in range(arriving.shape[1]):
            one = max(paths[a, window] + to_a, paths[b, window] + to_b)
            other = max(paths[c, window] + to_c, paths[d, window] + to_d)
            arriving[tag, window] = max(max(arriving[tag, window], one), other)


@kernel
def _valid_moves(step: Floats) -> Ints:
    """Rows of a tag and four that may come before it. A short row repeats its last."""
    moves, count = np.empty((step.size, 5), np.int64), 0
    for tag in range(len(step)):
        place = 1
        for source in range(len(step)):
            if step[source, tag] > _NEVER:
                count += place == 1
                moves[count - 1, 0] = tag
                for rest in range(place, 5):
                    moves[count - 1, rest] = source
                place = place % 4 + 1
    return moves[:count]


@vector_kernel
def _rank(
    before: Floats, onward: Floats, best: NDArray[np.int32], top: Floats, lead: Floats
) -> None:
    """For each window, the tag with the best whole path, and that path's lead."""
    second = lead
    for window in range(len(best)):
        top[window] = second[window] = _LOWEST
        best[window] = 0
    for tag in range(len(before)):
        for window in range(len(best)):
            score = before[tag, window] + onward[tag, window]
            highest = top[window]
            # Each store is made to look unconditional, as a masked one is very slow on some CPUs.
            second[window] = max(max(second[window], min(highest, score)), _LOWEST)
            top[window] = max(max(highest, score), _LOWEST)
            best[window] = max(best[window], np.int32(tag * (score > highest)))
    for window in range(len(best)):
        lead[window] = top[window] - second[window]


@inner_kernel
def _write(
    best: NDArray[np.int32],
    leads: Floats,
    start: Ints,
    kept_start: Ints,
    kept_end: Ints,
    layer: int,
    tags: Tags,
    margins: Floats,
) -> None:
    for window in range(len(start)):
        for place in range(kept_start[window], kept_end[window]):
            tags[place, layer] = best[place - start[window], window]
            margins[place, layer] = leads[place - start[window], window]

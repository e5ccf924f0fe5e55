"""The best valid tag sequences for a group of windows, on the CPU."""

from typing import NamedTuple

import numpy as np

from medner.arrays import Floats, Ints, kernel
from medner.model.tags import BEGIN, END, INSIDE, OUTSIDE, SINGLE, Tags
from medner.model.windows import Windows


class Transitions(NamedTuple):
    """A CRF's scores, by layer and tag."""

    start: Floats
    step: Floats
    end: Floats


class Tagging(NamedTuple):
    """A result by character and layer."""

    tags: Tags
    margins: Floats
    """Inside an entity, how far the chosen tag's score is above the best other tag's."""


def decode(
    scores: Floats, windows: Windows, transitions: Transitions, type_counts: Ints, out: Tagging
) -> None:
    """Write the kept part of each window to `out`. Scores are by step, window, layer and tag."""
    read, kept = windows.read, windows.kept
    _decode(scores, read.start, read.end, kept.start, kept.end, *transitions, type_counts, *out)


@kernel
def _decode(
    scores: Floats,
    start: Ints,
    end: Ints,
    kept_start: Ints,
    kept_end: Ints,
    first: Floats,
    step: Floats,
    last: Floats,
    type_counts: Ints,
    tags: Tags,
    margins: Floats,
) -> None:
    back = np.empty((scores.shape[0], scores.shape[3]), np.int16)
    for layer in range(len(type_counts)):
        count = 1 + 4 * type_counts[layer]
        moves = step[layer, :count, :count].copy()
        spread = moves.max() - moves.min()
        for window in range(len(start)):
            own = scores[: end[window] - start[window], window, layer]
            tag = _search(own, first[layer], moves, last[layer], spread, back)
            for at in range(end[window] - 1, kept_start[window] - 1, -1):
                offset = at - start[window]
                if at < kept_end[window] and tag != OUTSIDE:
                    rival = -np.inf
                    for other in range(count):
                        if other != tag:
                            rival = max(rival, own[offset, other])
                    tags[at, layer], margins[at, layer] = tag, own[offset, tag] - rival
                tag = back[offset, tag]


@kernel
def _search(
    scores: Floats, first: Floats, step: Floats, last: Floats, spread: float, back: Tags
) -> int:
    """Fill `back` with each tag's best predecessor, and give the best final tag.

    Only valid steps are tried. A closed path that trails the best closed one by more than the
    `spread` of the step scores can never win, and nearly all do, so a step takes linear time.
    """
    count = len(step)
    best = np.full(count, -np.inf, np.float32)
    new = np.empty(count, np.float32)
    for tag in range(count):
        if _opens(tag):
            best[tag] = first[tag] + scores[0, tag]
    for at in range(1, len(scores)):
        leader, runner_up = OUTSIDE, np.float32(-np.inf)
        for base in range(0, count - 1, 4):
            for tag in range(base + END, base + SINGLE + 1):
                runner_up = max(runner_up, min(best[tag], best[leader]))
                if best[tag] > best[leader]:
                    leader = tag
        for tag in range(count):
            new[tag], back[at, tag] = best[leader] + step[leader, tag], leader
        if runner_up + spread > best[leader]:
            for source in range(count):
                if _closes(source) and source != leader and best[source] + spread > best[leader]:
                    for tag in range(count):
                        if best[source] + step[source, tag] > new[tag]:
                            new[tag], back[at, tag] = best[source] + step[source, tag], source
        for base in range(0, count - 1, 4):
            for tag in range(base + INSIDE, base + END + 1):
                begun = best[base + BEGIN] + step[base + BEGIN, tag]
                going = best[base + INSIDE] + step[base + INSIDE, tag]
                new[tag], back[at, tag] = max(begun, going), base + BEGIN + (going > begun)
        for tag in range(count):
            best[tag] = new[tag] + scores[at, tag]
    final = OUTSIDE
    for tag in range(count):
        if _closes(tag) and best[tag] + last[tag] > best[final] + last[final]:
            final = tag
    return final


@kernel
def _opens(tag: int) -> bool:
    return tag & 3 in (BEGIN, SINGLE & 3)


@kernel
def _closes(tag: int) -> bool:
    return tag & 3 in (END, SINGLE & 3)

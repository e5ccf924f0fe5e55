"""BIOES tags in layers. Entities of one layer are disjoint, while layers may overlap.

In each layer tag 0 is "outside", and the layer's type number n has the four tags from 4n + 1.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Floats, Ints, Mask, kernel
from medner.spans import Spans

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(1, 5)

Tags = NDArray[np.int16]


@dataclass(frozen=True)
class TagScheme:
    layers: tuple[tuple[str, ...], ...]

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(name for layer in self.layers for name in layer)

    @cached_property
    def type_counts(self) -> Ints:
        return np.array([len(layer) for layer in self.layers])

    @property
    def shape(self) -> tuple[int, int]:
        """Layers by tags. A layer with fewer types than the widest has unused tags."""
        return len(self.layers), 1 + 4 * int(self.type_counts.max())

    def place(self, name: str) -> tuple[int, int]:
        """The layer of a type, and what to add to BEGIN, INSIDE, END or SINGLE for its tags."""
        layer = next(index for index, names in enumerate(self.layers) if name in names)
        return layer, 4 * self.layers[layer].index(name)

    def tags_of(self, types: Collection[str]) -> Mask:
        """For each layer and tag, whether it is "outside" or belongs to one of `types`."""
        mask = np.zeros(self.shape, np.bool_)
        mask[:, OUTSIDE] = True
        for layer, base in map(self.place, types):
            mask[layer, base + BEGIN : base + SINGLE + 1] = True
        return mask

    def may_open(self) -> Mask:
        """For each layer and tag, whether it can follow a finished entity or start a text."""
        return self._with_part(BEGIN, SINGLE)

    def may_close(self) -> Mask:
        """For each layer and tag, whether it leaves no entity unfinished."""
        return self._with_part(END, SINGLE)

    def may_follow(self) -> Mask:
        """For each layer, tag and next tag, whether that is a valid step."""
        valid = self.may_close()[:, :, None] & self.may_open()[:, None, :]
        for layer, base in map(self.place, self.types):
            valid[layer, base + BEGIN : base + END, base + INSIDE : base + SINGLE] = True
        return valid

    def read(self, tags: Tags, margins: Floats) -> tuple[Spans, Ints, Floats]:
        """The well-formed entities in tags by character and layer, as indices into `types`.

        Each comes with the smallest margin among its characters.
        """
        start, end, types, margin = _read(tags, margins, self.type_counts)
        return Spans(start, end), types, margin

    def _with_part(self, *parts: int) -> Mask:
        tag = np.arange(self.shape[1])
        return self.tags_of(self.types) & ((tag == OUTSIDE) | np.isin((tag - 1) % 4 + 1, parts))


def position_tags(spans: Spans) -> Ints:
    """BEGIN, INSIDE, END or SINGLE for each of `spans.positions()`."""
    length = spans.length
    last = np.cumsum(length) - 1
    tags = np.full(length.sum(), INSIDE)
    tags[last] = END
    tags[last - length + 1] = np.where(length == 1, SINGLE, BEGIN)
    return tags


@kernel
def _read(tags: Tags, margins: Floats, type_counts: Ints) -> tuple[Ints, Ints, Ints, Floats]:
    found = np.empty((3, np.count_nonzero(tags)), np.int64)
    least = np.empty(found.shape[1], np.float32)
    count = 0
    for layer in range(tags.shape[1]):
        first_type = type_counts[:layer].sum()
        start, kind = 0, -1
        for at in range(len(tags)):
            if tags[at, layer] == OUTSIDE:
                kind = -1
                continue
            number, part = (tags[at, layer] - 1) >> 2, (tags[at, layer] - 1 & 3) + 1
            if part in (BEGIN, SINGLE):
                start, kind = at, number
                least[count] = margins[at, layer]
            elif number != kind:  # two windows disagree at their seam
                kind = -1
                continue
            least[count] = min(least[count], margins[at, layer])
            if part in (END, SINGLE):
                found[0, count], found[1, count], found[2, count] = start, at + 1, first_type + kind
                count += 1
                kind = -1
    return found[0, :count], found[1, :count], found[2, :count], least[:count]

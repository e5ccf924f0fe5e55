"""Sharing types out among layers, so that those that overlap in the labels can both be found."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from medner.entities import standard_type
from medner.model.tags import TagScheme
from medner.training.dataset import Prepared

_RARE_OVERLAP = 0.01
"""Below this share of a type's mentions, an overlap is not worth a layer."""


def choose_layers(parts: Sequence[Prepared]) -> TagScheme:
    counts: Counter[str] = Counter()
    overlaps: Counter[tuple[str, str]] = Counter()
    for part in parts:
        gold = part.gold
        spans = {name: gold.spans[gold.type == n] for n, name in enumerate(gold.type_names)}
        counts.update({name: len(own) for name, own in spans.items()})
        for one, other in permutations(spans, 2):
            overlaps[one, other] += int(np.count_nonzero(spans[one].overlaps(spans[other])))

    def clash(one: str, other: str) -> bool:
        return any(
            overlaps[a, b] > _RARE_OVERLAP * counts[a] for a, b in permutations((one, other))
        )

    layers: list[list[str]] = []
    for name, _ in counts.most_common():
        free = (layer for layer in layers if not any(clash(name, other) for other in layer))
        if layer := next(free, None):
            layer.append(name)
        else:
            layers.append([name])
    return TagScheme(tuple(map(tuple, layers)))


def extend_layers(known: TagScheme, wanted: TagScheme) -> TagScheme:
    """A trained model's layers under the user's names for its types, then any new types."""
    names = {standard_type(name): name for name in wanted.types}
    names |= {name: name for name in wanted.types}
    kept = [tuple(names.get(name, name) for name in layer) for layer in known.layers]
    placed = {name for layer in kept for name in layer}
    added = (tuple(name for name in layer if name not in placed) for layer in wanted.layers)
    return TagScheme((*kept, *filter(None, added)))

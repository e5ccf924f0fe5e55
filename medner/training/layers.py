"""Sharing types out among layers, so that those that overlap in the labels can both be found."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from medner.entity_types import standard_type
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


def in_names_of(known: TagScheme, wanted: TagScheme) -> TagScheme:
    """A trained model's layers, under the user's names for its types."""
    names = {standard_type(name): name for name in wanted.types}
    names |= {name: name for name in wanted.types}
    return TagScheme(tuple(tuple(names.get(n, n) for n in layer) for layer in known.layers))


def extend_layers(known: TagScheme, wanted: TagScheme) -> TagScheme:
    """The same, followed by the types that the model lacks."""
    kept = in_names_of(known, wanted)
    added = (tuple(name for name in layer if name not in kept.types) for layer in wanted.layers)
    return TagScheme((*kept.layers, *filter(None, added)))

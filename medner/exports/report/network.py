"""The layout of a picture that joins a book's prescriptions to their herbs."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

from medner.exports.markup import Row

_FORMULAS = 14
_HERBS = 20
_ROUNDS = 4


class Network(NamedTuple):
    formulas: list[str]
    herbs: list[str]
    links: list[tuple[int, int]]
    """Places in `formulas` and in `herbs`."""
    formulas_left_out: int
    herbs_left_out: int


def lay_out(prescriptions: Sequence[Row]) -> Network:
    """The commonest herbs and the prescriptions that use most of them, with few lines crossing."""
    # A formula is shown once, in its first version.
    named = {row["name"]: row for row in reversed(prescriptions) if row.get("name")}
    recipes = [
        (name, {herb["name"] for herb in row["herbs"]}) for name, row in sorted(named.items())
    ]
    uses = Counter(herb for _, own in recipes for herb in sorted(own))
    common = [herb for herb, _ in uses.most_common(_HERBS)]
    recipes = [(name, own.intersection(common)) for name, own in recipes if own & set(common)]
    recipes = sorted(recipes, key=lambda recipe: -len(recipe[1]))[:_FORMULAS]
    herbs = [herb for herb in common if any(herb in own for _, own in recipes)]
    # Each node moves towards the mean place of its neighbours.
    for _ in range(_ROUNDS):
        herbs.sort(key=lambda herb: mean(n for n, (_, own) in enumerate(recipes) if herb in own))
        recipes.sort(key=lambda recipe: mean(map(herbs.index, recipe[1])))
    links = [(n, herbs.index(herb)) for n, (_, own) in enumerate(recipes) for herb in own]
    left_out = len(named) - len(recipes), len(uses) - len(herbs)
    return Network([name for name, _ in recipes], herbs, sorted(links), *left_out)

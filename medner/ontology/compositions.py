"""The herbs that the well-known formulas are made of."""

from collections.abc import Collection
from functools import cache

from medner.bundled import bundled_rows


@cache
def formula_herbs() -> dict[str, frozenset[str]]:
    """The concept ids of a formula's standard herbs, by the formula's concept id."""
    formulas, herbs = _ids("formulas"), _ids("herbs")
    return {
        formulas[formula]: frozenset(herbs[herb] for herb in listed.split("|"))
        for formula, listed in bundled_rows("linking/compositions.tsv")
    }


def agreement(formula: str, herbs: Collection[str]) -> float | None:
    """How far some herbs are the formula's, from 0 to 1, or None if its herbs aren't known.

    This is Dice's coefficient on concept ids. Herbs that the books write for one another, such as
    芍药 and 白芍, count as one.
    """
    if formula not in formula_herbs():
        return None
    standard, listed = _kin(formula_herbs()[formula]), _kin(herbs)
    return 2 * len(standard & listed) / (len(standard) + len(listed))


def _kin(herbs: Collection[str]) -> set[str]:
    return {_stand_ins().get(herb, herb) for herb in herbs}


@cache
def _stand_ins() -> dict[str, str]:
    ids = _ids("herbs")
    rows = bundled_rows("linking/kindred_herbs.tsv")
    return {ids[other]: ids[herb] for herb, others in rows for other in others.split("|")}


@cache
def _ids(table: str) -> dict[str, str]:
    return {name: id_ for id_, _, name, *_ in bundled_rows(f"ontology/{table}.tsv")}

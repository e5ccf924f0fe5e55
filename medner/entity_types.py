"""The types of entity and relation, as the rule files declare them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from medner.bundled import bundled_rule_files

TRAITS = {
    "finding": "Something wrong with the patient, which has no result of its own",
    "indication": "What a remedy may be offered for",
    "graded": "Takes a word of degree",
    "lasting": "Takes a duration",
    "test": "Has a result",
    "ordered": "A test that is ordered, and not done at the bedside",
    "therapy": "Can be given, planned, withheld or stopped",
    "remedy": "What a classic prescribes",
    "traditional": "Of TCM alone, so that in a note the tcm model has the last word on it",
    "qualifier": "Says something of another entity, and has no assertion of its own",
}


@dataclass(frozen=True, kw_only=True)
class EntityType:
    traits: Sequence[str] = ()
    labels: Sequence[str] = ()
    confused_with: Sequence[str] = ()
    never_inside: Sequence[str] = ()
    hue: int | None = None


@dataclass(frozen=True, kw_only=True)
class RelationType:
    heads: Sequence[str]
    tails: Sequence[str]
    cues: Sequence[str] = ()


class Types:
    """The declarations of some rule files. A later one replaces an earlier one of its name."""

    def __init__(self, files: Iterable[Mapping[str, Any]]) -> None:
        self.entities: dict[str, EntityType] = {}
        self.relations: dict[str, RelationType] = {}
        for file in files:
            self.entities |= {n: EntityType(**f) for n, f in file.get("types", {}).items()}
            self.relations |= {n: RelationType(**f) for n, f in file.get("relations", {}).items()}
        self._names: dict[tuple[str, ...], tuple[str, ...]] = {}

    def names(self, *kinds: str) -> tuple[str, ...]:
        """The types that `kinds` stand for. Each kind is the name of a type or of a trait."""
        if kinds not in self._names:
            if unknown := set(kinds) - self.entities.keys() - TRAITS.keys():
                raise KeyError(*unknown)
            self._names[kinds] = tuple(
                name
                for name, declared in self.entities.items()
                if not {name, *declared.traits}.isdisjoint(kinds)
            )
        return self._names[kinds]

    def are_confused(self, one: str, other: str) -> bool:
        """Whether taggers, and the authors of concept tables, take one type for the other."""
        return any(
            a in self.entities and b in self.entities[a].confused_with
            for a, b in ((one, other), (other, one))
        )


@cache
def bundled_types() -> Types:
    return Types(bundled_rule_files())


def standard_type(label: str) -> str:
    """The bundled type that a label such as 症状 or SYM stands for, else the label itself."""
    return _standard_types().get(label.casefold(), label)


@cache
def _standard_types() -> dict[str, str]:
    declared = bundled_types().entities
    return {label.casefold(): name for name in declared for label in (name, *declared[name].labels)}

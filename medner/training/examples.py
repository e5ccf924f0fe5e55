"""Labelled texts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32


class Label(NamedTuple):
    """A typed span, in code points of the source text, end exclusive."""

    start: int
    end: int
    type: str


class Example(NamedTuple):
    text: str
    labels: Sequence[Label]


@dataclass(frozen=True)
class Corpus:
    """Examples that were labelled to one standard."""

    name: str
    examples: Sequence[Example]
    types: frozenset[str]
    """What the labellers looked for. Any other type is unknown here, not absent."""
    partial: bool = False
    """Whether mentions of those types may be unlabelled too."""
    imitated: tuple[Path, ...] = ()
    """For the first layers of a network, a small model each, whose scores are learned here."""

    @classmethod
    def of(cls, name: str, examples: Iterable[Example]) -> Self:
        """A corpus that is taken to label exactly the types that occur in it."""
        examples = list(examples)
        return cls(name, examples, frozenset(x.type for e in examples for x in e.labels))

    @classmethod
    def unlabelled(cls, name: str, texts: Iterable[str], *imitated: Path) -> Self:
        return cls(name, [Example(text, ()) for text in texts], frozenset(), imitated=imitated)

    @property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    def renamed(self, names: Mapping[str, str]) -> "Corpus":
        """With other type names. A type mapped to "" is left out; one not mapped is kept."""
        new = {old: names.get(old, old) for old in self.types}
        examples = [
            Example(text, [Label(s, e, new[old]) for s, e, old in labels if new[old]])
            for text, labels in self.examples
        ]
        return replace(self, examples=examples, types=frozenset(new.values()) - {""})

    def split(self, share: float) -> tuple["Corpus", "Corpus"]:
        """The rest, and about `share` of the examples. Equal texts stay on one side."""
        texts = sorted(set(self.texts), key=lambda text: (crc32(text.encode()), text))
        held = set(texts[: max(1, round(share * len(texts)))])
        return (
            replace(self, examples=[e for e in self.examples if e.text not in held]),
            replace(self, examples=[e for e in self.examples if e.text in held]),
        )

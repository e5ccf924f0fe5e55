"""What vocabularies, word lists and first vectors are learned from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from medner.batch import Batch
from medner.entity_types import standard_type
from medner.errors import UsageError
from medner.model.architecture import Method
from medner.model.features import ngrams, units
from medner.ontology.catalog import Ontology
from medner.spans import Spans
from medner.training.dataset import Prepared

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

TOKENS: dict[str, Callable[[Batch], Spans]] = {
    "characters": lambda batch: ngrams(batch, 1),
    "words": lambda batch: batch.words,
    "units": units,
}

_CHARACTERS_TO_READ = 2_000_000
"""Vectors get as many epochs as it takes to read this much, within limits."""


@dataclass(frozen=True)
class Material:
    parts: Sequence[Prepared]
    """Labelled or not."""
    ontology: Ontology
    given_vectors: Path | None
    seed: int
    _vectors: dict[tuple[str, Method], "KeyedVectors"] = field(default_factory=dict)

    @property
    def batches(self) -> list[Batch]:
        return [part.batch for part in self.parts]

    @cached_property
    def terms(self) -> dict[str, str]:
        """The type of each name and synonym in the ontology."""
        aliases, names = self.ontology.aliases, self.ontology.type_names
        types = (names[number] for number in self.ontology.type[aliases.concept])
        return dict(zip(aliases.term.to_pylist(), types, strict=True))

    @cached_property
    def mentions(self) -> dict[str, Counter[str]]:
        """For each label, how often each folded text has it."""
        found: dict[str, Counter[str]] = {}
        for part in self.parts:
            for number, name in enumerate(part.gold.type_names):
                texts = part.batch.text.terms(part.gold.spans[part.gold.type == number]).to_pylist()
                found.setdefault(name, Counter()).update(text for text in texts if "\n" not in text)
        return found

    def names(self, label: str) -> set[str]:
        """A label's mentions, and the ontology's terms of its type."""
        wanted = standard_type(label)
        return {*self.mentions[label], *(t for t, kind in self.terms.items() if kind == wanted)}

    def vectors(self, tokens: str, method: Method) -> "KeyedVectors":
        """Centred vectors for one kind of TOKENS: the user's, or else learned from the parts."""
        key = tokens, method
        if key not in self._vectors:
            if self.given_vectors and method != "cwe" and tokens != "units":
                vectors = _read_vectors(self.given_vectors / f"{tokens}.vec")
            else:
                vectors = self._train(*key)
            # Vectors from little text all point one way, which would make every cosine high.
            vectors.vectors -= vectors.vectors.mean(0)
            self._vectors[key] = vectors
        return self._vectors[key]

    def _train(self, tokens: str, method: Method) -> "KeyedVectors":
        from medner.training.cwe import train_cwe  # gensim takes a second to import
        from medner.training.vectors import tokens_by_line, train_vectors

        lines = [line for b in self.batches for line in tokens_by_line(b, TOKENS[tokens](b))]
        characters = sum(len(batch.text) for batch in self.batches)
        epochs = int(np.clip(_CHARACTERS_TO_READ // characters, 3, 30))
        if method == "cwe":
            return train_cwe(lines, seed=self.seed, epochs=epochs)
        return train_vectors(lines, method=method, seed=self.seed, epochs=epochs, min_count=1)


def _read_vectors(path: Path) -> "KeyedVectors":
    from gensim.models import KeyedVectors

    try:
        return KeyedVectors.load_word2vec_format(path.resolve())
    except (OSError, ValueError, EOFError) as error:
        raise UsageError(
            f"{path} is missing, or is not in word2vec's text format. "
            "Give the --out folder of `medner embed` as --vectors."
        ) from error

"""Fine-tuning without forgetting: the base model's own labels are learned with the user's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random
from typing import NamedTuple, Self

from medner.model.saved import REPLAY, SavedModel
from medner.model.tagger import Tagger
from medner.training.batching import Prepare
from medner.training.examples import Corpus, Example
from medner.training.labelling import teach
from medner.training.scores import Comparison

_HELD_SHARE = 0.1
_LEAST_AN_EPOCH = 6_000  # characters
_MADE_UP_TEXTS, _MADE_UP_LENGTH = 1_500, 100
_PASSAGE = re.compile(r"(?s).{60,200}?[。\n]|.{1,200}")


class Change(NamedTuple):
    """How a tuned model's mentions differ from its base's, on text that it was not tuned on."""

    before: int
    lost: int
    added: int

    def __str__(self) -> str:
        lost, added = (n / max(self.before, 1) for n in (self.lost, self.added))
        return (
            f"Of the {self.before:,} mentions that the base model finds in other text, "
            f"{lost:.1%} are gone or changed, and {added:.1%} as many are new."
        )


@dataclass(frozen=True)
class Replay:
    learned: Corpus
    held: Corpus

    @classmethod
    def of(
        cls, base: Tagger, texts: Sequence[str], corpora: Sequence[Corpus], prepare: Prepare
    ) -> Self:
        """The base's labels of some texts. What the user has corrected is left out."""
        passages = [passage for text in texts for passage in _PASSAGE.findall(text)]
        labelled = teach(passages, [base], base.scheme.types, prepare)
        learned, held = replace(labelled, name="the base model's own labels").split(_HELD_SHARE)
        corrected = {term for corpus in corpora for term in _corrected(corpus, base, prepare)}

        def is_untouched(example: Example) -> bool:
            mentions = {example.text[start:end] for start, end, _ in example.labels}
            # A single character stands in too many texts to rule them all out.
            return not any(t in example.text if t[1:] else t in mentions for t in corrected)

        return cls(replace(learned, examples=[*filter(is_untouched, learned.examples)]), held)

    def share_beside(self, corpora: Sequence[Corpus]) -> float:
        """How much of the replay is as long as some corpora, or at least worth an epoch."""
        own, theirs = (
            sum(len(t) for c in some for t in c.texts) for some in ([self.learned], corpora)
        )
        return max(theirs, _LEAST_AN_EPOCH) / max(own, 1)

    def change(self, tuned: Tagger, prepare: Prepare) -> Change:
        found = teach(self.held.texts, [tuned], self.held.types, prepare)
        comparison = Comparison(self.held.examples, found.examples)
        kinds = [kind for _, kind, _ in comparison.errors()]
        return Change(comparison.support, kinds.count("missed"), kinds.count("extra"))


def own_texts(model: SavedModel) -> list[str]:
    """Texts of the kind that a model knows: those in its folder, or else made-up ones."""
    path = model.folder / REPLAY
    return path.read_text("utf-8").split("\n\n") if path.exists() else _made_up(model)


def _corrected(corpus: Corpus, base: Tagger, prepare: Prepare) -> set[str]:
    """The mentions on which a user's labels and the base model disagree."""
    known = corpus.types & set(base.scheme.types)
    found = teach(corpus.texts, [base], known, prepare).examples
    return {
        corpus.examples[index].text[label.start : label.end]
        for index, kind, label in Comparison(corpus.examples, found).errors()
        if kind == "missed" or not corpus.partial
    }


def _made_up(model: SavedModel) -> list[str]:
    """Random walks over the pairs of characters that a model knows, by how common they were."""
    vocabularies, random = model.features.vocabularies, Random(0)
    terms = {**vocabularies["characters"], **vocabularies.get("words", {})}
    terms = {term: rank for term, rank in terms.items() if term.strip()} or {"。": 1}
    openings = list(terms), list(accumulate(1 / (rank + 10) for rank in terms.values()))
    onward: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for pair, rank in vocabularies.get("bigrams", {}).items():
        if len(pair) > 1 and "\n" not in pair:
            onward[pair[0]][pair[1]] = 1 / (rank + 10)
    choices = {first: (list(own), list(accumulate(own.values()))) for first, own in onward.items()}

    def walk() -> str:
        text = ""
        while len(text) < _MADE_UP_LENGTH:
            options, weights = choices.get(text[-1:], openings)
            text += random.choices(options, cum_weights=weights)[0]
        return text

    return [walk() for _ in range(_MADE_UP_TEXTS)]

"""Holding the job's entities, with the rules on, against a labelled corpus."""

from medner.entity_types import standard_type
from medner.extractor import Extractor
from medner.training.examples import Corpus, Example, Label
from medner.training.labelling import label
from medner.training.scores import Comparison


def compare(corpus: Corpus, extractor: Extractor) -> Comparison:
    """Only the types that the corpus labels are compared, under the corpus's names for them."""
    names = {standard_type(name): name for name in sorted(corpus.types)}
    names |= {name: name for name in corpus.types}

    def renamed(labels: list[Label]) -> list[Label]:
        named = ((x, names.get(x.type) or names.get(standard_type(x.type))) for x in labels)
        return [x._replace(type=name) for x, name in named if name]

    found = label(
        corpus.texts,
        lambda texts: extractor.correct(extractor.find(extractor.tag(extractor.prepare(texts)))),
    )
    return Comparison(
        corpus.examples, [Example(text, renamed(list(labels))) for text, labels in found]
    )

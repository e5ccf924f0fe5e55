"""Print the passages that a model is least sure of, as JSON Lines: label these next.

python -m medner.training.unsure MODEL INPUT... [--characters N]
"""

import json
import re
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from medner.arrays import Floats
from medner.extractor import Extractor
from medner.model.saved import SavedModel, find_model
from medner.model.tagger import Tagger
from medner.settings import Settings
from medner.sources.texts import read_texts
from medner.training.batching import Prepare, in_chunks

_PASSAGE = re.compile(r"(?s).{250,500}?[。\n]|.{1,500}")
_BATCH_CHARACTERS = 500_000
_PADDING = 40
"""Characters that count as sure in every passage, so that a scrap doesn't come first by chance."""


def doubts(texts: Sequence[str], tagger: Tagger, prepare: Prepare) -> Floats:
    """For each text, about what share of its characters could as well have another tag."""
    shares = []
    for chunk in in_chunks(texts, _BATCH_CHARACTERS):
        batch = prepare(chunk)
        margins = tagger.tags(batch, batch.sentences).margins.min(1)
        documents = batch.text.documents
        doubt = np.add.reduceat(np.exp(-margins), documents.start)
        shares.append(doubt / (documents.length + _PADDING))
    return np.concatenate(shares)


def least_sure(
    texts: Sequence[str], tagger: Tagger, prepare: Prepare, characters: int
) -> Iterator[str]:
    """Passages of about so many characters in all, the least sure first."""
    passages = list(dict.fromkeys(p for text in texts for p in _PASSAGE.findall(text)))
    if not passages:
        return
    ranked = [passages[row] for row in np.argsort(-doubts(passages, tagger, prepare))]
    for passage, before in zip(ranked, accumulate(map(len, ranked), initial=0), strict=False):
        if before < characters:
            yield passage


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(prog="python -m medner.training.unsure", description=__doc__)
    parser.add_argument("model", metavar="MODEL", help="emr, tcm or a model folder")
    parser.add_argument("inputs", nargs="+", metavar="INPUT")
    parser.add_argument("--characters", type=int, default=20_000, metavar="N")
    options = parser.parse_args(arguments)
    tagger = Tagger.load(SavedModel(find_model(options.model)), "cpu")
    texts, prepare = list(read_texts(options.inputs)), Extractor(Settings()).prepare
    for passage in least_sure(texts, tagger, prepare, options.characters):
        print(json.dumps({"text": passage}, ensure_ascii=False))


if __name__ == "__main__":
    main()

"""Train character and word vectors on notes or books, and write them in word2vec's text format."""

import argparse
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from medner.errors import UsageError
from medner.exports.publishing import new_file

logger = logging.getLogger(__name__)


def main(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> int:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a file, folder or glob")
    add("--out", type=Path, required=True, metavar="DIR", help="for words.vec and characters.vec")
    add("--dimension", type=_positive, default=100, help="default: %(default)s")
    add("--method", choices=("skip-gram", "cbow"), default="skip-gram", help="default: %(default)s")
    add("--epochs", type=_positive, default=3, help="default: %(default)s")
    add("--min-count", type=_positive, default=5, help="leave out rarer tokens (%(default)s)")
    add("--seed", type=_positive, default=1, help="with --workers 1, always gives the same")
    add("--workers", type=_positive, default=os.cpu_count() or 1, help="default: one a core")
    add("--language-model", action="store_true", help="also characters.arpa, for Jiayan's HMM")
    options = vars(parser.parse_args(arguments))
    inputs, out, with_language_model = map(options.pop, ("inputs", "out", "language_model"))

    import numpy as np

    from medner.sources.texts import read_texts
    from medner.training import vectors
    from medner.training.language_model import arpa_lines

    if next(read_texts(inputs), None) is None:
        raise UsageError(f"There is no text in {', '.join(inputs)}. Give notes or books.")
    for name, tokens in (
        ("words", vectors.words_by_line),
        ("characters", vectors.characters_by_line),
    ):
        logger.info("Training vectors for %s", name)
        lines = (line for batch in vectors.segmented(read_texts(inputs)) for line in tokens(batch))
        with _output(out / f"{name}.vec") as file:
            file.writelines(vectors.word2vec_lines(vectors.train_vectors(lines, **options)))
    if with_language_model:
        codes = [batch.text.codes for batch in vectors.segmented(read_texts(inputs))]
        with _output(out / "characters.arpa") as file:
            file.writelines(arpa_lines(np.concatenate(codes)))
    return 0


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number of 1 or more")
    return int(text)


@contextmanager
def _output(path: Path) -> Iterator[TextIO]:
    """Write a whole file or none, for its owner alone: a vocabulary may hold patients' names."""
    with new_file(path) as draft, draft.open("w", encoding="utf-8") as file:
        yield file
    logger.info("Wrote %s", path)

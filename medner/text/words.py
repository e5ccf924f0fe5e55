"""Word segmentation: jieba's and Jiayan's dictionaries on the compiled matcher.

Both libraries choose the most probable path through their dictionary's words. Doing the same
over code points gives the same words, many times faster, and writes no cache files.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from medner.arrays import Codes, Ints, Mask, kernel
from medner.bundled import BUNDLED
from medner.codes import to_codes
from medner.errors import MednerError
from medner.folding import FoldedText, fold_terms
from medner.spans import Spans
from medner.text.hmm_words import HmmSegmenter
from medner.text.lexicon import MISSING, ROOT, Lexicon, Trie, child

TCM_DICTIONARY = BUNDLED / "text" / "tcm_words.csv"


class Segmenter:
    """A unigram word model."""

    def __init__(self, words: pa.Array | pa.ChunkedArray, counts: Ints) -> None:
        # Of two spellings that fold together, the first is the one that counts.
        order = np.argsort(-counts, kind="stable")
        self._lexicon = Lexicon(fold_terms(words.take(order)))
        # The last entry serves MISSING: an unknown character counts as seen once.
        self._scores = np.log(np.append(counts[order], 1)) - np.log(counts.sum())

    def mark_starts(self, codes: Codes, passages: Spans, starts: Mask) -> None:
        """Set `starts` at the first character of each word in `passages`."""
        _mark_starts(self._lexicon.trie, self._scores, codes, passages.start, passages.end, starts)

    def joins(self, before: str, after: str) -> bool:
        """Whether a word runs from one folded string into the next."""
        codes, bounds = to_codes([before + after])
        starts = np.zeros(len(codes), np.bool_)
        self.mark_starts(codes, Spans.between(bounds), starts)
        return not starts[len(before)] and not before[-1].isascii()


def split_words(
    text: FoldedText, sentences: Spans, classical: Mask, language_model: Path | None = None
) -> Spans:
    """Words that cover the text without gaps. `classical` has an entry for each document."""
    starts = np.zeros(len(text) + 1, np.bool_)
    starts[-1] = True
    is_classical = classical[text.document_of(sentences.start)]
    if len(modern := sentences[~is_classical]):
        modern_segmenter().mark_starts(text.codes, modern, starts)
    if len(modern) < len(sentences):
        classical_segmenter(language_model).mark_starts(text.codes, sentences[is_classical], starts)
    return Spans.between(starts.nonzero()[0])


@cache
def modern_segmenter() -> Segmenter:
    return Segmenter(*read_dictionary(package_folder("jieba") / "dict.txt", delimiter=" "))


@cache
def classical_segmenter(language_model: Path | None) -> Segmenter | HmmSegmenter:
    """Jiayan's dictionary with the words of the TCM classics or, given a model, Jiayan's HMM."""
    if language_model:
        return HmmSegmenter(language_model)
    jiayan = package_folder("jiayan") / "data" / "dict.txt"
    return Segmenter(*read_dictionary(jiayan, TCM_DICTIONARY, delimiter=","))


def package_folder(name: str) -> Path:
    """Find a package without importing it: Jiayan's import needs kenlm, and so a compiler."""
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise MednerError(f"The package {name} is missing. Install it: pip install {name}")
    return Path(spec.origin).parent


def read_dictionary(*paths: Path, delimiter: str) -> tuple[pa.ChunkedArray, Ints]:
    """The words and counts in the first two columns of some files."""
    options = (
        csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
        csv.ParseOptions(delimiter=delimiter, quote_char=False),
        csv.ConvertOptions(include_columns=["f0", "f1"]),
    )
    table = pa.concat_tables(csv.read_csv(path, *options) for path in paths)
    return table["f0"], table["f1"].to_numpy()


@kernel
def _mark_starts(
    trie: Trie, scores: NDArray[np.float64], codes: Codes, start: Ints, end: Ints, starts: Mask
) -> None:
    edges, words = trie
    size = (end - start).max() + 1
    best = np.empty(size, np.float64)
    width = np.empty(size, np.int64)
    for row in range(len(start)):
        passage = codes[start[row] : end[row]]
        best[len(passage)] = 0.0
        for first in range(len(passage) - 1, -1, -1):
            score, width[first] = -np.inf, 1
            node = ROOT
            for at in range(first, len(passage)):
                node = child(edges, node, passage[at])
                if node == MISSING:
                    break
                if words[node] != MISSING and scores[words[node]] + best[at + 1] >= score:
                    score, width[first] = scores[words[node]] + best[at + 1], at + 1 - first
            best[first] = score if score > -np.inf else scores[MISSING] + best[first + 1]

        at = 0
        in_run = False
        while at < len(passage):
            # Stray letters and digits join up: 120MG is one word.
            stray = width[at] == 1 and (48 <= passage[at] <= 57 or 65 <= passage[at] <= 90)
            starts[start[row] + at] = not (stray and in_run)
            in_run = stray
            at += width[at]

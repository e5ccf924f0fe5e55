"""Decides what is TCM and what is classical, from learned weights of characters and their pairs."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from medner.arrays import Codes, Floats, Ints, Mask, kernel
from medner.bundled import BUNDLED
from medner.codes import NEWLINE, SPACE, character_class
from medner.folding import FoldedText
from medner.spans import Spans
from medner.text.sentences import split_after

WEIGHTS = BUNDLED / "text" / "profiles.safetensors"
CHARACTER_SLOTS = 1 << 16
SLOTS = 3 * CHARACTER_SLOTS
"""A slot for each character, and twice as many that pairs of characters share."""

_ENDS_CLAUSE = character_class("。!?;,\n")
# Log odds. A text such as 腹胀 could be either, and is then taken for a note.
_LIKELY = 2.3
_CERTAIN = 4.8
_MOST_WESTERN_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Scorer:
    """Logistic regression on the slots of a stretch, over the square root of its length."""

    weights: NDArray[np.int8]
    scale: float
    bias: float

    def __call__(self, codes: Codes, spans: Spans) -> Floats:
        """The log odds of each span. Sums of integers are the same in any batch."""
        return _score(self.weights, codes, spans.start, spans.end) * self.scale + self.bias


def find_classical(text: FoldedText, candidates: Mask) -> Mask:
    """Which of some documents are written in classical Chinese."""
    is_classical = candidates.copy()
    if candidates.any():
        is_classical[candidates] = scorer("classical")(text.codes, text.documents[candidates]) > 0
    return is_classical


def find_tcm(text: FoldedText) -> Mask:
    """Which documents are classics, or modern TCM that hardly mentions Western medicine.

    A note that mixes both is emr, because there its TCM passages get the tcm model as well.
    """
    is_tcm = scorer("tcm")(text.codes, text.documents) > _LIKELY
    if not is_tcm.any():
        return is_tcm
    is_modern = is_tcm & ~find_classical(text, is_tcm)
    if is_modern.any():
        clauses = _clauses(text)
        clauses = clauses[is_modern[text.document_of(clauses.start)]]
        document = text.document_of(clauses.start)
        is_western = scorer("western")(text.codes, clauses) > 0
        western = np.bincount(document, clauses.length * is_western, len(is_tcm))
        is_tcm &= western <= _MOST_WESTERN_SHARE * text.documents.length
    return is_tcm


def find_tcm_passages(text: FoldedText, notes: Mask) -> Ints:
    """Where clauses on TCM, such as those on tongue and pulse, start in some documents.

    Only a note with a certain one has any, so that ordinary notes don't pay for the tcm model.
    """
    if not notes.any():
        return np.empty(0, np.int64)
    clauses = _clauses(text)
    odds = scorer("tcm")(text.codes, clauses)
    starts, odds = clauses.start[odds > 0], odds[odds > 0]
    if not len(starts):
        return starts
    document = text.document_of(starts)
    has_tcm = np.zeros(len(notes), np.bool_)
    has_tcm[document[odds > _CERTAIN]] = True
    return starts[(has_tcm & notes)[document]]


def _clauses(text: FoldedText) -> Spans:
    """Those of two characters or more."""
    clauses = split_after(text.codes, _ENDS_CLAUSE)
    return clauses[clauses.length > 2]


@cache
def scorer(question: str) -> Scorer:
    """Whether text is "tcm", is "classical", or names a "western" disease, test or treatment."""
    tensors = load_file(str(WEIGHTS))
    scale, bias = tensors[f"{question}.scale_and_bias"].tolist()
    return Scorer(tensors[f"{question}.weights"], scale, bias)


@kernel
def slots(previous: Any, code: Any) -> tuple[Any, Any]:
    """The slot of a character, and that of its pair with the one before. Takes arrays too."""
    pair = ((previous << 21 | code) * 0x2545F4914F6CDD1D >> 32) & (2 * CHARACTER_SLOTS - 1)
    return code & (CHARACTER_SLOTS - 1), CHARACTER_SLOTS + pair


@kernel
def _score(weights: NDArray[np.int8], codes: Codes, start: Ints, end: Ints) -> Floats:
    scores = np.empty(len(start), np.float32)
    for row in range(len(start)):
        total = previous = np.int64(0)
        count = 0
        for at in range(start[row], end[row]):
            code = np.int64(codes[at])
            # White space says how a text was laid out, not what it is about.
            if code != SPACE and code != NEWLINE:
                single, pair = slots(previous, code)
                total += np.int64(weights[single]) + weights[pair]
                count += 1
                previous = code
        scores[row] = total / np.sqrt(max(count, 1))
    return scores

"""Sentence boundaries from punctuation and line ends."""

import numpy as np

from medner.spans import Spans
from medner.text.codes import character_class
from medner.text.folding import FoldedText

_ENDS_SENTENCE = character_class("。!?;\n")


def split_sentences(text: FoldedText) -> Spans:
    """Sentences that cover the text without gaps. Each keeps the mark that ends it."""
    ends = np.flatnonzero(_ENDS_SENTENCE.take(text.codes)) + 1
    return Spans.between(np.concatenate([[0], ends]))

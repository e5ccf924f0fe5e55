"""Sentence boundaries from punctuation and line ends, and the passages that have neither."""

from dataclasses import replace

import numpy as np

from medner.arrays import Codes, Ints, Mask
from medner.batch import Batch
from medner.codes import SPACE, character_class
from medner.folding import FoldedText
from medner.spans import Spans

PUNCTUATION = "。,、;:?!"
"""The marks that an editor adds to an unpunctuated book, as they are folded."""

_ENDS_SENTENCE = character_class("。!?;\n")
_ENDS_PHRASE = character_class(PUNCTUATION + "\n")
# Punctuated books seldom run this far without a mark.
_SHORTEST_PASSAGE = 16
_LONGEST_MEAN_ITEM = 8


def split_sentences(text: FoldedText) -> Spans:
    """Sentences that cover the text without gaps. Each keeps the mark that ends it."""
    return split_after(text.codes, _ENDS_SENTENCE)


def split_after(codes: Codes, marks: Mask) -> Spans:
    """The stretches that each end with a character of a class."""
    return Spans.between(np.concatenate([[0], marks.take(codes).nonzero()[0] + 1]))


def unpunctuated_passages(batch: Batch) -> Spans:
    """The long stretches of prose without a mark or line end in a batch's tcm documents."""
    if not batch.is_tcm.any():
        return Spans.empty()
    phrases = split_after(batch.text.codes, _ENDS_PHRASE)
    phrases = phrases[phrases.length > _SHORTEST_PASSAGE]
    passages = Spans(phrases.start, phrases.end - 1)
    is_tcm = batch.is_tcm[batch.text.document_of(passages.start)]
    return passages[is_tcm & ~is_list(batch.text.codes, passages)]


def with_breaks(batch: Batch, positions: Ints) -> Batch:
    """The batch with a sentence, and so a word, ending after the character at each position."""
    if not len(positions):
        return batch
    sentences = _cut(batch.sentences, positions + 1)
    return replace(
        batch,
        sentences=sentences,
        words=_cut(batch.words, positions + 1),
        tcm_sentences=batch.tcm_sentences[batch.sentences.containing(sentences.start)],
    )


def is_list(codes: Codes, passages: Spans) -> Mask:
    """Which passages are lists, such as of herbs: short items between spaces or brackets."""
    gaps = np.flatnonzero((codes == SPACE) | (codes == ord("(")))
    count = np.searchsorted(gaps, passages.end) - np.searchsorted(gaps, passages.start)
    return count * _LONGEST_MEAN_ITEM > passages.length


def _cut(spans: Spans, cuts: Ints) -> Spans:
    """Spans that cover a text, cut at some more offsets."""
    is_bound = np.zeros(spans.end[-1] + 1, np.bool_)
    is_bound[0] = is_bound[spans.end] = is_bound[cuts] = True
    return Spans.between(np.flatnonzero(is_bound))

"""Feature ids made on the GPU, from the text and the bounds of its words.

These are the features of the bundled models that cost the host most. The others are uploaded.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from medner.batch import Batch
from medner.model.features import LONGEST_WORD, Featuriser, Vocabulary
from medner.model.gpu.transfers import Transfers
from medner.model.tags import BEGIN, END, INSIDE, SINGLE
from medner.text.lexicon import CODE_BITS, MISSING, ROOT, Lexicon


@dataclass(frozen=True)
class _Text:
    codes: Tensor
    word_start: Tensor

    @cached_property
    def places(self) -> Tensor:
        return torch.arange(len(self.codes), device=self.codes.device)

    @cached_property
    def word_length(self) -> Tensor:
        return self.word_start.diff(append=self.places[-1:] + 1)

    @cached_property
    def word(self) -> Tensor:
        """Of each character."""
        return torch.searchsorted(self.word_start, self.places, right=True) - 1


class _Terms:
    """A vocabulary's trie. All spans walk it together, a character at a time."""

    def __init__(self, vocabulary: Vocabulary, transfers: Transfers) -> None:
        edges, terms = Lexicon(list(vocabulary)).trie
        nodes = np.argsort(edges)
        self._edges, self._nodes = transfers.upload(edges[nodes]), transfers.upload(nodes)
        ids = np.array([*vocabulary.values(), 0], np.int32)[terms]
        self._ids = transfers.upload(np.append(ids, np.int32(0)))  # the last serves MISSING
        self._depth = max(map(len, vocabulary), default=0)

    def ids(self, codes: Tensor, start: Tensor, length: Tensor) -> Tensor:
        node = torch.full_like(start, ROOT)
        for depth in range(self._depth):
            edge = node << CODE_BITS | codes[(start + depth).clamp(max=len(codes) - 1)]
            row = torch.searchsorted(self._edges, edge).clamp(max=len(self._edges) - 1)
            child = torch.where(self._edges[row] == edge, self._nodes[row], MISSING)
            node = torch.where(depth < length, child, node)
        return self._ids[torch.where(length <= self._depth, node, MISSING)]


class GpuFeaturiser:
    """Gives the ids that a `Featuriser` gives."""

    def __init__(self, host: Featuriser, transfers: Transfers) -> None:
        self._host, self._transfers = host, transfers
        self._terms = {
            name: _Terms(vocabulary, transfers)
            for name, vocabulary in host.vocabularies.items()
            if name in _FEATURES
        }

    def __call__(self, batch: Batch) -> Tensor:
        upload = self._transfers.upload
        text = _Text(upload(batch.text.codes), upload(batch.words.start))
        columns = {name: _FEATURES[name](text, terms) for name, terms in self._terms.items()}
        # The GPU is at work on those while the host makes the rest.
        for name in self._host.columns.keys() - columns.keys():
            columns[name] = upload(self._host.ids_of(name, batch).astype(np.int32))
        return torch.column_stack([columns[name].int() for name in self._host.columns])


def _characters(text: _Text, terms: _Terms) -> Tensor:
    return terms.ids(text.codes, text.places, torch.ones_like(text.places))


def _bigrams(text: _Text, terms: _Terms) -> Tensor:
    return terms.ids(text.codes, text.places, (len(text.codes) - text.places).clamp(max=2))


def _by_word(text: _Text, terms: _Terms) -> Tensor:
    return terms.ids(text.codes, text.word_start, text.word_length)[text.word]


def _word_positions(text: _Text, _: _Terms) -> Tensor:
    place, length = text.places - text.word_start[text.word], text.word_length[text.word]
    is_last = place == length - 1
    tag = torch.where(
        place == 0, torch.where(is_last, SINGLE, BEGIN), torch.where(is_last, END, INSIDE)
    )
    return tag + 4 * (length.clamp(max=LONGEST_WORD) - 1)


_FEATURES: dict[str, Callable[[_Text, _Terms], Tensor]] = {
    "characters": _characters,
    "bigrams": _bigrams,
    "words": _by_word,
    "similarity": _by_word,
    "word_positions": _word_positions,
}

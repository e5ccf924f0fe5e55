"""Corpora as arrays: feature ids, gold tags and windows."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from medner.arrays import Ints, offsets_of
from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.model.network import Network
from medner.model.sequences import gather_windows, within
from medner.model.tags import OUTSIDE, Tags, TagScheme, position_tags
from medner.model.windows import group_by_length, make_windows
from medner.spans import Spans
from medner.training.batching import Prepare
from medner.training.examples import Corpus
from medner.training.imitation import teachers_odds

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    """A corpus in the folded view."""

    corpus: Corpus
    batch: Batch
    gold: Entities

    @classmethod
    def of(cls, corpus: Corpus, prepare: Prepare) -> "Prepared":
        batch = prepare(corpus.texts)
        names = sorted(corpus.types)
        number = {name: index for index, name in enumerate(names)}
        rows = [
            (offset + start, offset + end, number[name])
            for offset, example in zip(batch.text.source_offsets, corpus.examples, strict=False)
            for start, end, name in example.labels
        ]
        start, end, types = np.array(rows, np.int64).reshape(-1, 3).T
        gold = Entities.of(batch.text.from_source(Spans(start, end)), types, names, Origin.MODEL)
        if lost := np.count_nonzero(gold.spans.length == 0):
            _log.warning("%s: %d labels cover only markup, and are left out", corpus.name, lost)
        return cls(corpus, batch, Entities.merge(gold[gold.spans.length > 0]))


class Minibatch(NamedTuple):
    ids: Tensor
    lengths: Tensor
    possible: Tensor
    """By step, sequence, layer and tag: whether the labels leave that tag possible.

    The sequences that have labels come first, and only those are here.
    """
    odds: Tensor | None
    """A teacher's, for all sequences, if any corpus imitates one."""


class Dataset:
    def __init__(
        self,
        parts: Sequence[Prepared],
        network: Network,
        device: str,
        *,
        share_of_last: float = 1.0,
    ) -> None:
        """Each epoch takes all parts but the last whole, and of that a share drawn anew."""
        scheme, size = network.scheme, network.architecture.window
        offsets = offsets_of(np.array([len(part.batch.text) for part in parts]))
        windows = [make_windows(p.batch.text, p.batch.sentences, size).read for p in parts]
        self._lengths = np.concatenate([spans.length for spans in windows])
        corpus = np.repeat(np.arange(len(parts)), [len(spans) for spans in windows])
        self._chances = np.where(corpus == len(parts) - 1, min(share_of_last, 1.0), 1.0)
        start = np.concatenate([spans.start for spans in windows]) + offsets[corpus]
        self._windows = torch.tensor(np.stack([start, self._lengths, corpus]), device=device)

        def joined(arrays: Sequence[np.ndarray]) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(device)

        self._ids = joined([network.features(replace(p.batch, entities=p.gold)) for p in parts])
        self._tags = joined([_gold_tags(part, scheme) for part in parts])
        self._is_unlabelled = np.array([not part.corpus.types for part in parts])[corpus]
        self._odds = None
        if any(part.corpus.imitated for part in parts):
            self._odds = joined([teachers_odds(p.corpus, p.batch, scheme) for p in parts])
        self._unknown = joined([scheme.tags_of(_unknown(p.corpus, scheme))[None] for p in parts])

    @property
    def characters(self) -> int:
        return int(self._lengths @ self._chances)

    def groups(self, budget: int, random: np.random.Generator) -> list[Ints]:
        """One epoch's groups of windows. Windows of about one length go together."""
        order = random.permutation(len(self._lengths))
        order = order[random.random(len(order)) < self._chances[order]]
        rounded = (self._lengths[order] + 7) // 8 * 8
        groups = [order[rows] for rows in group_by_length(rounded, budget)]
        return [groups[index] for index in random.permutation(len(groups))]

    def minibatches(self, groups: Sequence[Ints]) -> Iterator[Minibatch]:
        groups = [group[self._is_unlabelled[group].argsort(kind="stable")] for group in groups]
        rows = torch.from_numpy(np.concatenate(groups)).to(self._windows.device)
        every_tag = torch.arange(self._unknown.shape[-1], device=rows.device)
        for group, on_device in zip(groups, rows.split([len(g) for g in groups]), strict=True):
            start, lengths, corpus = self._windows[:, on_device]
            steps = int(self._lengths[group].max())
            labelled = slice(np.count_nonzero(~self._is_unlabelled[group]))
            tags = gather_windows(self._tags, start[labelled], steps)[..., None]
            possible = torch.where(
                tags == OUTSIDE, self._unknown[corpus[labelled]], tags == every_tag
            )
            odds = self._odds
            if odds is not None:
                odds = gather_windows(odds, start, steps) * within(lengths, steps)[..., None, None]
            yield Minibatch(gather_windows(self._ids, start, steps), lengths, possible, odds)


def _unknown(corpus: Corpus, scheme: TagScheme) -> set[str]:
    """The types that an unlabelled character may still belong to."""
    return set(scheme.types) - (set() if corpus.partial else corpus.types)


def _gold_tags(part: Prepared, scheme: TagScheme) -> Tags:
    tags = np.zeros((len(part.batch.text), len(scheme.layers)), np.int16)
    places = np.array([scheme.place(name) for name in part.gold.type_names]).reshape(-1, 2)
    layer, base = places[part.gold.type].T
    for index in range(len(scheme.layers)):
        spans, own_base = part.gold.spans[layer == index], base[layer == index]
        free = spans.is_outermost()
        if not free.all():
            message = "%s: %d labels overlap another in their layer, and only that one is learned"
            _log.warning(message, part.corpus.name, np.count_nonzero(~free))
        spans = spans[free]
        tags[spans.positions(), index] = position_tags(spans) + own_base[free].repeat(spans.length)
    return tags

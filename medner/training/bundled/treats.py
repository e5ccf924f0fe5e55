"""Trains the scorer of `treats` on the labelled classics, in half a minute on one core.

    python -m medner.training.bundled.treats DATA_DIR

The labelled entities stand in the place of a tagger's, so the scorer suits any tagger.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn

from medner.arrays import Floats, Ints
from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.extractor import Extractor
from medner.rules.apply import find
from medner.rules.columns import Groups, previous
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.treats.bars import are_barred
from medner.rules.treats.features import KINDS, STEPS, Features
from medner.rules.treats.runs import Runs, find_runs
from medner.rules.treats.scorer import SLOT_BITS, WEIGHTS, slots_of
from medner.settings import Settings
from medner.spans import Spans
from medner.training.bundled.labels import Passage, classics

NETWORKS, UNITS = 2, 32
"""They share out the units. Several small networks are steadier than one large one."""
EPOCHS, WALKS_IN_A_BATCH = 16, 96
LEARNING_RATE, WEIGHT_DECAY = 0.02, 0.3
DROPOUT = 0.6
"""Characters are easily learned by heart, so many features of a run are hidden at each step."""
FEWEST_USES = 30


def labelled_batch(extractor: Extractor, passages: Sequence[Passage]) -> tuple[Batch, Spans]:
    """The passages with their labels as entities, and the span of each label."""
    batch = extractor.prepare([passage.text for passage in passages])
    types = sorted({mention.type for passage in passages for mention in passage.mentions})
    rows = [
        (offset + mention.start, offset + mention.end, types.index(mention.type))
        for passage, offset in zip(passages, batch.text.source_offsets, strict=False)
        for mention in passage.mentions
    ]
    start, end, type = np.array(rows).T
    spans = batch.text.from_source(Spans(start, end))
    entities = Entities.of(spans, type, types, Origin.MODEL)[spans.length > 0]
    return replace(batch, entities=Entities.merge(entities)), spans


def targets(
    passages: Sequence[Passage], label_of: Ints, runs: Runs, features: Features
) -> tuple[Floats, Floats]:
    """For each pair of runs, the share of its pairs of mentions that hold, and its weight.

    Labels often give a repeated statement once, so its other mentions are not judged.
    """
    terms: list[tuple[int, str]] = []
    wanted: set[tuple[int, int]] = set()
    for number, passage in enumerate(passages):
        wanted |= {(len(terms) + head, len(terms) + tail) for head, tail in passage.treats}
        terms += [(number, passage.text[m.start : m.end]) for m in passage.mentions]
    said = {(terms[head], terms[tail]) for head, tail in wanted}

    head, tail, pair = runs.each_with_each(features.remedy, features.finding)
    mentions = [*zip(label_of[head].tolist(), label_of[tail].tolist(), strict=True)]
    right = np.bincount(pair, [both in wanted for both in mentions])
    wrong = np.bincount(pair, [(terms[head], terms[tail]) not in said for head, tail in mentions])
    share = right / np.maximum(right + wrong, 1)
    return share.astype(np.float32), np.sqrt(right + wrong, dtype=np.float32)


class Walker(nn.Module):
    """The network of medner/rules/treats/scorer.py, for many walks at once."""

    def __init__(self, features: Features, rows: Ints) -> None:
        """`rows` are the vectors that each run picks."""
        super().__init__()
        self.features, self.rows = features, torch.tensor(rows)
        self.run_vectors = nn.EmbeddingBag(rows.max() + 1, UNITS, mode="sum", padding_idx=0)
        nn.init.normal_(self.run_vectors.weight[1:], std=0.02)
        self.fading = nn.Parameter(torch.randn(2 * KINDS, UNITS) * 0.1)
        self.usual_fading = nn.Parameter(torch.rand(UNITS) * 4)
        self.inputs = nn.Parameter(torch.randn(2 * KINDS, UNITS) * 0.05)
        self.distances = nn.Parameter(torch.zeros(2, STEPS, UNITS))
        self.votes = nn.Parameter(torch.randn(2, UNITS) * 0.2)
        self.bias = nn.Parameter(torch.full((2, NETWORKS), -1.0))

    def fades(self) -> Tensor:
        return (self.usual_fading + 3 * self.fading).sigmoid()

    def forward(self, pairs: Ints, walk: Ints) -> Tensor:
        """Each network's logit for some pairs. `walk` numbers their walks from 0, in order."""
        features = self.features
        remedy, finding = features.remedy[pairs], features.finding[pairs]
        side = (finding > remedy).astype(np.int64)
        passed = abs(features.mark[finding] - features.mark[remedy]) - 1
        first = Groups(np.diff(walk, prepend=-1) > 0).first
        states = self._states(features.mark[remedy[first]], side[first], passed.max())

        runs, own = np.unique([remedy, finding], return_inverse=True)
        shown = nn.functional.dropout(torch.ones(self.rows[runs].shape), DROPOUT, self.training)
        vectors = self.run_vectors(self.rows[runs], per_sample_weights=shown)
        total = _rows(states, passed * len(first) + walk) + _rows(vectors, own).sum(dim=0)
        total = total + _rows(self.distances, side * STEPS + features.distance[pairs])
        voted = total.relu() * _rows(self.votes, side)
        return voted.view(len(pairs), NETWORKS, -1).sum(dim=2) + _rows(self.bias, side)

    def _states(self, start: Ints, side: Ints, length: int) -> Tensor:
        """The state of each walk after none, one, two and so on of its marks."""
        marks = start + (2 * side - 1) * np.arange(1, length + 1)[:, None]
        kinds = side * KINDS + self.features.kinds.take(marks, mode="clip")
        states = [torch.zeros(len(start), UNITS)]
        for fade, added in zip(_rows(self.fades(), kinds), _rows(self.inputs, kinds), strict=True):
            states.append(added.addcmul(states[-1], fade))
        return torch.stack(states)


def _rows(table: Tensor, rows: Ints) -> Tensor:
    picked = table.flatten(end_dim=-2).index_select(0, torch.tensor(rows.ravel()))
    return picked.view(*rows.shape, table.shape[-1])


def fit(walker: Walker, share: Floats, weight: Floats) -> None:
    features = walker.features
    key = 2 * features.remedy + (features.finding > features.remedy)
    walks = Groups(key != previous(key))
    pairs_of = Spans(walks.first, walks.last + 1)
    length = abs(features.mark[features.finding] - features.mark[features.remedy])[walks.last]

    batches = len(length) // WALKS_IN_A_BATCH
    optimizer = torch.optim.AdamW(walker.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, EPOCHS * batches, pct_start=0.1
    )
    random = np.random.default_rng(0)
    for _ in range(EPOCHS):
        # Walks of about one length go together, since all take as many steps as the longest.
        groups = np.array_split(np.argsort(length + 20 * random.random(len(length))), batches)
        for number in random.permutation(batches):
            own = pairs_of[groups[number]]
            pairs = own.positions()
            logits = walker(pairs, np.arange(len(own)).repeat(own.length))
            wanted, weights = (torch.tensor(each[pairs, None]) for each in (share, weight))
            loss = nn.functional.binary_cross_entropy_with_logits(
                logits, wanted.expand_as(logits), weights, reduction="sum"
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()


def train(passages: Sequence[Passage]) -> dict[str, np.ndarray]:
    extractor = Extractor(Settings(profile="tcm", device="cpu"))
    batch, labels = labelled_batch(extractor, passages)
    batch = find(batch, extractor.rules)
    found = batch.readings[Prescriptions]
    runs = find_runs(batch, found, are_barred(batch, found))
    features = Features(batch, found, runs)
    label_of = labels.start.searchsorted(batch.entities.spans.end) - 1

    slots = slots_of(features).T
    is_common = np.bincount(slots.ravel(), minlength=1 << SLOT_BITS) >= FEWEST_USES
    torch.manual_seed(0)
    walker = Walker(features, np.where(is_common, is_common.cumsum(), 0)[slots])
    fit(walker, *targets(passages, label_of, runs, features))
    weights = {
        "run_vectors": walker.run_vectors.weight.half(),
        "fades": walker.fades().view(2, KINDS, UNITS),
        "inputs": walker.inputs.view(2, KINDS, UNITS),
        "distances": walker.distances,
        "votes": walker.votes / NETWORKS,
        "bias": walker.bias.mean(dim=1),
    }
    arrays = {name: tensor.numpy(force=True) for name, tensor in weights.items()}
    return arrays | {"slots": np.flatnonzero(is_common).astype(np.int32)}


if __name__ == "__main__":
    torch.set_num_threads(1)
    save_file(train(classics(Path(sys.argv[1]), "train")), WEIGHTS)

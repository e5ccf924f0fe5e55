"""Trains the scorer of `treats` on the labelled classics, in about a minute on one core.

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
from torch import nn

from medner.arrays import offsets_of
from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.extractor import Extractor
from medner.rules.apply import find
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.treats.bars import are_barred
from medner.rules.treats.features import VALUES, Features
from medner.rules.treats.pairs import Pairs, find_pairs
from medner.rules.treats.scorer import SLOT_BITS, WEIGHTS, between_rows, slots_of
from medner.settings import Settings
from medner.spans import Spans
from medner.training.bundled.labels import Passage, classics

NETWORKS, UNITS = 3, 16
"""Several small networks side by side are steadier than one large one."""
EPOCHS, BATCH_SIZE = 20, 256
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.5
RUN_DROPOUT, BETWEEN_DROPOUT = 0.6, 0.05
"""Characters are easily learned by heart, so most features of a run are hidden at each step."""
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
    passages: Sequence[Passage], labels: Spans, batch: Batch, pairs: Pairs
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of runs, the share of its pairs of mentions that hold, and their number."""
    offsets = offsets_of(np.array([len(passage.mentions) for passage in passages]))
    wanted = {
        (offset + head, offset + tail)
        for passage, offset in zip(passages, offsets.tolist(), strict=False)
        for head, tail in passage.treats
    }
    label_of = labels.start.searchsorted(batch.entities.spans.end) - 1
    head, tail, pair = pairs.entities(np.ones(len(pairs.remedy), np.bool_))
    mentions = zip(label_of[head].tolist(), label_of[tail].tolist(), strict=True)
    sizes = np.bincount(pair)
    return np.bincount(pair, [both in wanted for both in mentions]) / sizes, sizes


def fit(
    rows: torch.Tensor, dropout: torch.Tensor, share: torch.Tensor, weight: torch.Tensor, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One network's vectors, votes and bias. `rows` are the vectors that each pair picks."""
    vectors, output = nn.EmbeddingBag(size, UNITS, mode="sum", padding_idx=0), nn.Linear(UNITS, 1)
    nn.init.normal_(vectors.weight[1:], std=0.02)
    parameters = [*vectors.parameters(), *output.parameters()]
    optimizer = torch.optim.AdamW(parameters, weight_decay=WEIGHT_DECAY, fused=True)
    steps = EPOCHS * -(-len(rows) // BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.1)
    for _ in range(EPOCHS):
        for some in torch.randperm(len(rows)).split(BATCH_SIZE):
            shown = (torch.rand(len(some), len(dropout)) > dropout) / (1 - dropout)
            logits = output(vectors(rows[some], per_sample_weights=shown).relu())[:, 0]
            loss = nn.functional.binary_cross_entropy_with_logits(logits, share[some], weight[some])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    return vectors.weight.numpy(force=True), *(p.numpy(force=True) for p in output.parameters())


def train(passages: Sequence[Passage]) -> dict[str, np.ndarray]:
    extractor = Extractor(Settings(profile="tcm", device="cpu"))
    batch, labels = labelled_batch(extractor, passages)
    batch = find(batch, extractor.rules)
    found = batch.readings[Prescriptions]
    pairs = find_pairs(batch, found, are_barred(batch, found.page, extractor.rules))
    features = Features(batch, found, pairs)
    share, sizes = targets(passages, labels, batch, pairs)

    runs = slots_of(features)
    uses = np.bincount(runs.ravel(), minlength=1 << SLOT_BITS)
    slots = np.flatnonzero(uses >= FEWEST_USES)
    row_of_slot = np.where(uses >= FEWEST_USES, np.cumsum(uses >= FEWEST_USES), 0)
    of_runs = row_of_slot[np.hstack([runs[features.remedy], runs[features.finding]])]
    between, first_between = between_rows(features), len(slots) + 1
    rows = torch.tensor(np.hstack([of_runs, first_between + between]))
    dropout = torch.tensor([RUN_DROPOUT] * of_runs.shape[1] + [BETWEEN_DROPOUT] * between.shape[1])
    size = first_between + between.shape[1] * 2 * VALUES

    torch.manual_seed(0)
    labelled = torch.tensor(share).float(), torch.tensor(sizes).float().sqrt()
    networks = [fit(rows, dropout, *labelled, size) for _ in range(NETWORKS)]
    vectors, votes, biases = (np.hstack(parts) for parts in zip(*networks, strict=True))
    return {
        "slots": slots.astype(np.int32),
        "run_vectors": vectors[:first_between].astype(np.float16),
        "between_vectors": vectors[first_between:].astype(np.float16),
        "votes": votes[0] / NETWORKS,
        "bias": biases.mean(keepdims=True),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    save_file(train(classics(Path(sys.argv[1]), "train")), WEIGHTS)

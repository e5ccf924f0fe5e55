"""Trains the bundled reranker: `python -m medner.training.linker DATA_DIR`.

The held-out fifth of each set is never read. Thresholds come from cross-validation on the rest.
"""

import argparse
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save
from torch import Tensor, nn
from torch.nn.functional import softplus

from medner.arrays import Floats, Ints, Mask, offsets_of
from medner.folding import fold_terms
from medner.ontology.catalog import Ontology, load_ontology
from medner.ontology.concepts import TYPES, UNTYPED
from medner.ontology.features import CLUES, Features
from medner.ontology.linker import Linker
from medner.ontology.names import Mentions
from medner.ontology.reranker import WEIGHTS, Reranker
from medner.ontology.search import Search
from medner.ontology.wording import Terms
from medner.training.link_sets import TABLES, LabelledTerm, is_right, read_link_set

FOLDS = 4
PRECISION = {"diagnoses": 0.86, "procedures": 0.95}
"""What each threshold must reach in cross-validation. The first serves every other type too."""

_EPOCHS = 4
_BATCH = 64
_HIDDEN = 32
_CLUE_DROPOUT = 0.4
_WITHOUT_GOLD = 0.1
"""The weight of each term again with its gold concept removed, where no link is right."""
_SEVERAL_CONCEPTS = 0.5
_STARTER = 0.2
_NEVER = -1e4

logger = logging.getLogger("medner.training.linker")


@dataclass(frozen=True, slots=True)
class Example:
    """A term's candidates."""

    measures: Floats
    clues: NDArray[np.int32]
    clue_counts: Ints
    is_gold: Mask
    weight: float = 1
    is_compound: bool = False
    fold: int | None = None


class _Network(nn.Module):
    """The trainable form of `Reranker.odds`."""

    def __init__(self, measures: int) -> None:
        super().__init__()
        self.clues = nn.Parameter(torch.zeros(CLUES))
        self.hidden = nn.Linear(measures, _HIDDEN)
        # Compounds are labelled by other habits, which this takes up. It is not saved.
        self.of_compounds = nn.Parameter(torch.zeros(_HIDDEN))
        self.output = nn.Linear(_HIDDEN, 1, bias=False)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        measures, clues, counts, gold = (
            torch.from_numpy(np.concatenate([getattr(example, name) for example in examples]))
            for name in ("measures", "clues", "clue_counts", "is_gold")
        )
        weights = nn.functional.dropout(self.clues, _CLUE_DROPOUT).index_select(0, clues.long())
        sizes = torch.tensor([len(example.is_gold) for example in examples])
        is_compound = torch.tensor([e.is_compound for e in examples]).repeat_interleave(sizes)
        units = self.hidden(measures) + is_compound[:, None] * self.of_compounds
        scores = self.output(units.relu())[:, 0]
        scores = scores.index_add(0, torch.repeat_interleave(counts), weights)

        filled = torch.arange(int(sizes.max())) < sizes[:, None]
        scores = torch.full(filled.shape, _NEVER).masked_scatter(filled, scores)
        gold = torch.zeros_like(filled).masked_scatter(filled, gold)
        # Having no concept scores 0, so softplus adds it to a sum of odds.
        wrong = softplus(scores.masked_fill(gold, _NEVER).logsumexp(1))
        # Each gold concept competes with the wrong ones, and not with the other gold ones.
        missed = (softplus(wrong[:, None] - scores) * gold).sum(1) / gold.sum(1).clamp(min=1)
        losses = torch.where(gold.any(1), missed + _WITHOUT_GOLD * wrong, wrong)
        return (losses * torch.tensor([example.weight for example in examples])).mean()

    def tensors(self, thresholds: Sequence[float]) -> dict[str, np.ndarray]:
        weights = {
            "clues": self.clues.half(),
            "hidden": self.hidden.weight.T.contiguous(),
            "hidden_bias": self.hidden.bias,
            "output": self.output.weight[0],
        }
        arrays = {name: tensor.detach().numpy() for name, tensor in weights.items()}
        return arrays | {"thresholds": np.array(thresholds)}


def train(data: Path) -> dict[str, np.ndarray]:
    sets = {name: read_link_set(data, name, held_out=False) for name in TABLES}
    tables = {name: load_ontology([data / table]) for name, table in TABLES.items()}
    examples = _starter_examples(load_ontology())
    for name, terms in sets.items():
        examples += labelled_examples(tables[name], terms)

    results: dict[str, list[tuple[LabelledTerm, dict[str, Any]]]] = {name: [] for name in sets}
    for fold in range(FOLDS):
        network = fit([example for example in examples if example.fold != fold])
        reranker = Reranker(network.tensors([1, 1]))
        for name, terms in sets.items():
            dev = [term for term in terms[fold::FOLDS] if len(term.names) == 1]
            linker = Linker(tables[name], added_only=True, reranker=reranker)
            results[name] += zip(dev, linker.link_terms([term.text for term in dev]), strict=True)
    return fit(examples).tensors([_threshold(name, results[name]) for name in PRECISION])


def fit(examples: Sequence[Example]) -> _Network:
    torch.manual_seed(0)
    network = _Network(examples[0].measures.shape[1])
    dense = torch.optim.Adam([p for p in network.parameters() if p is not network.clues])
    sparse = torch.optim.Adagrad([network.clues], 0.15, initial_accumulator_value=1e-4)
    batches = [rows for _ in range(_EPOCHS) for rows in torch.randperm(len(examples)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(dense, 0.025, len(batches), pct_start=0.1)
    for rows in batches:
        network.zero_grad()
        network.loss([examples[row] for row in rows.tolist()]).backward()
        dense.step()
        sparse.step()
        schedule.step()
    return network


def labelled_examples(ontology: Ontology, terms: Sequence[LabelledTerm]) -> list[Example]:
    ids = ontology.concepts["concept_id"].to_pylist()
    names = fold_terms(ontology.concepts["concept_name"]).to_pylist()
    types = np.full(len(terms), TYPES.index(UNTYPED))
    mentions = Mentions(Terms.of(fold_terms([t.text for t in terms])), types, types < 0)
    search = Search(ontology, added_only=True)
    pairs, features = search.by_likeness(search.plain(mentions))
    rows = zip(pairs.mention.tolist(), pairs.concept.tolist(), strict=True)
    is_gold = np.array([terms[term].accepts(ids[row], names[row]) for term, row in rows])
    examples = []
    for term, example in _examples(pairs.mention, features, is_gold):
        if len(terms[term].names) > 1:
            example = replace(example, weight=_SEVERAL_CONCEPTS, is_compound=True)
        examples.append(replace(example, fold=term % FOLDS))
    return examples


def _starter_examples(ontology: Ontology) -> list[Example]:
    """Each starter name as if its concept were missing: 胸痛 is then no 腹痛, however alike.

    These are the only examples of drugs, tests and the like. A link to a parent is not wrong.
    """
    aliases = ontology.aliases[np.flatnonzero(~ontology.aliases.is_synonym)]
    search = Search(ontology)
    types = search.preferences.type[aliases.concept]
    mentions = Mentions(Terms.of(aliases.term), types, types < 0)
    pairs, features = search.by_likeness(search.plain(mentions))
    ids = ontology.concepts["concept_id"].to_pylist()
    parents = ontology.concepts["parent_ids"].to_pylist()
    rows = zip(aliases.concept[pairs.mention].tolist(), pairs.concept.tolist(), strict=True)
    is_own = np.array([own == row or ids[row] in parents[own] for own, row in rows])
    return [
        replace(_without_gold(example), weight=_STARTER)
        for _, example in _examples(pairs.mention, features, is_own)
        if not example.is_gold.all()
    ]


def _examples(mention: Ints, features: Features, is_gold: Mask) -> Iterator[tuple[int, Example]]:
    """For each mention that has candidates."""
    mentions, starts, sizes = np.unique(mention, return_index=True, return_counts=True)
    all_clues = features.clues.astype(np.int32)[features.pair_of_clue.argsort(kind="stable")]
    all_offsets = offsets_of(np.bincount(features.pair_of_clue))
    for row, start, end in zip(mentions.tolist(), starts, starts + sizes, strict=True):
        offsets = all_offsets[start : end + 1]
        clues = all_clues[offsets[0] : offsets[-1]]
        yield (
            row,
            Example(features.measures[start:end], clues, np.diff(offsets), is_gold[start:end]),
        )


def _without_gold(example: Example) -> Example:
    kept = ~example.is_gold
    return replace(
        example,
        measures=example.measures[kept],
        clues=example.clues[np.repeat(kept, example.clue_counts)],
        clue_counts=example.clue_counts[kept],
        is_gold=example.is_gold[kept],
    )


def _threshold(name: str, results: Sequence[tuple[LabelledTerm, dict[str, Any]]]) -> float:
    """The lowest that reaches the set's precision, or else the one that comes closest."""
    right = np.array([is_right(term, link) for term, link in results])
    best = np.array([max((c["score"] for c in r["candidates"]), default=0) for _, r in results])
    options = np.arange(55, 95) / 100
    precision = np.array([right[best >= option].mean() for option in options])
    chosen = np.minimum(precision, PRECISION[name]).argmax()
    logger.info(
        "%s: top-1 %.3f; at %.2f, %.3f are linked and %.3f of those are right",
        *(name, right.mean(), options[chosen], (best >= options[chosen]).mean(), precision[chosen]),
    )
    return float(options[chosen])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds linking/ and ontology/")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    WEIGHTS.write_bytes(save(train(parser.parse_args().data)))

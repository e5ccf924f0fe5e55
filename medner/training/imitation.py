"""Learning a teacher's scores for all tags, which say far more than its best tag alone."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from medner.batch import Batch
from medner.model.onnx_backend import OnnxBackend
from medner.model.saved import SavedModel
from medner.model.tags import TagScheme
from medner.model.windows import make_windows
from medner.training.examples import Corpus

Odds = NDArray[np.float16]
"""By character, layer and tag. A layer's add up to one, or are all zero where there are none."""

_TEMPERATURE = 2.0
_RULED_OUT = -1e4


def teachers_odds(corpus: Corpus, batch: Batch, scheme: TagScheme) -> Odds:
    odds = np.zeros((len(batch.text), *scheme.shape), np.float16)
    used = torch.from_numpy(scheme.tags_of(scheme.types))
    for folder in dict.fromkeys(corpus.imitated):
        layers = [layer for layer, own in enumerate(corpus.imitated) if own == folder]
        teacher = SavedModel(folder)
        assert all(teacher.scheme.layers[layer] == scheme.layers[layer] for layer in layers)
        windows = make_windows(batch.text, batch.sentences, teacher.architecture["window"])
        for group, scores in OnnxBackend(teacher).scores(batch, windows):
            places = group.kept.positions()
            window = np.arange(len(group)).repeat(group.kept.length)
            kept = torch.from_numpy(scores[places - group.read.start[window], window])
            odds[places[:, None], layers] = _softened(kept, used).exp().half().numpy()[:, layers]
    return odds


def imitation_loss(scores: Tensor, odds: Tensor, used: Tensor) -> Tensor:
    """The cross entropy, summed, at a scale that suits the labels' loss."""
    return -(odds * _softened(scores, used)).sum() * _TEMPERATURE**2


def _softened(scores: Tensor, used: Tensor) -> Tensor:
    return (scores / _TEMPERATURE).masked_fill(~used, _RULED_OUT).log_softmax(-1)

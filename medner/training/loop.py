"""The one optimisation loop, with early stopping and checkpoints."""

import json
import logging
import time
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from tqdm import tqdm

from medner.errors import MednerError
from medner.training.dataset import Dataset, Minibatch
from medner.training.recipe import Schedule

_log = logging.getLogger(__name__)

_WARM_UP = 0.06
_STEPS_AN_EPOCH = 120
_SMALLEST_BATCH = 256
_SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass
class _Progress:
    epoch: int = 0
    best_epoch: int = 0
    best_score: float = -1.0


class Loop:
    """Trains `module`, whose call on a minibatch gives a summed loss."""

    def __init__(
        self,
        module: nn.Module,
        schedule: Schedule,
        *,
        pretrained: Collection[nn.Parameter],
        checkpoint: Path,
        seed: int,
    ) -> None:
        self._module, self._schedule = module, schedule
        self._checkpoint, self._seed = checkpoint, seed
        slow = set(pretrained)
        self._rates = schedule.pretrained_rate, schedule.rate
        self._optimiser = torch.optim.AdamW(
            [
                {"params": [p for p in module.parameters() if (p in slow) == s]}
                for s in (True, False)
            ],
            weight_decay=schedule.weight_decay,
            betas=(0.9, 0.98),
            fused=True,
        )
        self._progress = _Progress()
        self._best: dict[str, Tensor] = {}

    def run(self, data: Dataset, score: Callable[[], float] | None = None) -> None:
        """Leave the module at the epoch with the best score, or without a score at the last."""
        if self._checkpoint.exists():
            self._restore()
        saved_at = time.monotonic()
        progress, schedule = self._progress, self._schedule
        while progress.epoch < min(schedule.epochs, progress.best_epoch + schedule.patience):
            loss = self._epoch(data)
            progress.epoch += 1
            result = score() if score else progress.epoch
            if result >= progress.best_score or schedule.keep == "last":
                progress.best_epoch, progress.best_score = progress.epoch, result
                self._best = {name: t.clone() for name, t in self._module.state_dict().items()}
            dev = f", dev F1 {result:.2f}" if score else ""
            _log.info("epoch %d of %d: loss %.4f%s", progress.epoch, schedule.epochs, loss, dev)
            if time.monotonic() - saved_at >= _SECONDS_BETWEEN_CHECKPOINTS:
                self._save()
                saved_at = time.monotonic()
        if self._best:
            self._module.load_state_dict(self._best)

    def _epoch(self, data: Dataset) -> float:
        # Seeding each epoch makes a resumed run the same as an unbroken one.
        random = np.random.default_rng([self._seed, self._progress.epoch])
        torch.manual_seed(int(random.integers(2**31)))
        budget = max(_SMALLEST_BATCH, data.characters // _STEPS_AN_EPOCH)
        budget = min(budget, self._schedule.batch_characters)
        groups = data.groups(budget, random)
        self._module.train()
        losses = []
        bar = tqdm(data.minibatches(groups), total=len(groups), leave=False, disable=None)
        for step, minibatch in enumerate(bar):
            done = (self._progress.epoch + (step + 0.5) / len(groups)) / self._schedule.epochs
            losses.append(self._step(minibatch, budget, done))
        loss = torch.stack(losses).mean().item()
        if not np.isfinite(loss):
            raise MednerError("The loss is no longer finite. Lower the recipe's training.rate.")
        return loss

    def _step(self, minibatch: Minibatch, budget: int, done: float) -> Tensor:
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        loss = self._module(minibatch) / budget
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._module.parameters(), 1.0)
        self._optimiser.step()
        return loss.detach()

    def _save(self) -> None:
        tensors = {f"now/{name}": t for name, t in self._module.state_dict().items()}
        tensors |= {f"best/{name}": t for name, t in self._best.items()}
        for index, state in self._optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": t for name, t in state.items()}
        temporary = self._checkpoint.with_suffix(".tmp")
        copies = {name: t.to("cpu", copy=True).contiguous() for name, t in tensors.items()}
        save_file(copies, temporary, {"progress": json.dumps(asdict(self._progress))})
        temporary.replace(self._checkpoint)

    def _restore(self) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        with safe_open(self._checkpoint, "pt") as file:
            self._progress = _Progress(**json.loads(file.metadata()["progress"]))
            for key in file.keys():  # noqa: SIM118 (not a dict)
                part, name = key.split("/")
                parts.setdefault(part, {})[name] = file.get_tensor(key)
        self._module.load_state_dict(parts.pop("now"))
        self._best = parts.pop("best")
        state = {int(index): tensors for index, tensors in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})
        _log.info("resuming after epoch %d", self._progress.epoch)

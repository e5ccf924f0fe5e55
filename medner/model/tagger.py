"""Finding entities with a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from medner.arrays import Floats, Ints
from medner.batch import Batch
from medner.codes import NEWLINE
from medner.entities import Entities, Origin
from medner.model import devices
from medner.model.backend import Backend
from medner.model.saved import GATES_GRAPH, SavedModel
from medner.model.tags import OUTSIDE, TagScheme
from medner.model.viterbi import Tagging
from medner.model.windows import make_windows
from medner.settings import Device
from medner.spans import Spans

if TYPE_CHECKING:
    from medner.model.network import Network


def torch_backend(network: "Network", device: str) -> Backend:
    from medner.model.gpu.backend import GpuBackend
    from medner.model.torch_backend import TorchBackend

    return TorchBackend(network) if device == "cpu" else GpuBackend(network, device)


def _cpu_backend(model: SavedModel) -> Backend:
    if not (model.folder / GATES_GRAPH).exists():
        return torch_backend(_network(model), "cpu")
    from medner.model.onnx_backend import OnnxBackend

    return OnnxBackend(model)


def _network(model: SavedModel) -> "Network":
    from medner.model.network import Network  # torch takes a second to import

    return Network.load(model)


@dataclass(frozen=True)
class Tagger:
    scheme: TagScheme
    window: int
    backend: Backend
    calibration: Mapping[str, Sequence[float]]
    """The share of entities that were right on dev data, at some rising margins."""
    name_rules: Callable[[Batch, Spans, Entities], Entities] | None = None

    @classmethod
    def load(cls, model: SavedModel, device: Device) -> Self:
        backend = _cpu_backend(model)
        if devices.resolve(device) == "cuda":
            from medner.model.gpu.probe import ProbedBackend

            gpu = torch_backend(_network(model), "cuda")
            backend = ProbedBackend(gpu, backend, required=device == "cuda")
        window = model.architecture["window"]
        rules = None
        if model.name_rules:
            from medner.model.name_rules import NameRules

            rules = NameRules(**model.name_rules)
        return cls(model.scheme, window, backend, model.calibration, rules)

    def __call__(self, batch: Batch, sentences: Spans) -> Entities:
        """The entities in some of a batch's sentences."""
        if not len(sentences):
            return Entities.empty()
        spans, types, margins = self.find(batch, sentences)
        confidence = np.interp(margins, self.calibration["margin"], self.calibration["right"])
        origin = np.full(len(spans), Origin.MODEL)
        rounded = confidence.round(3).astype(np.float32)
        found = Entities(spans, types, self.scheme.types, rounded, origin)
        return self.name_rules(batch, sentences, found) if self.name_rules else found

    def find(self, batch: Batch, sentences: Spans) -> tuple[Spans, Ints, Floats]:
        """Spans, their indices into the scheme's types, and their margins."""
        return self.scheme.read(*self.tags(batch, sentences))

    def tags(self, batch: Batch, sentences: Spans) -> Tagging:
        shape = len(batch.text), len(self.scheme.layers)
        tagging = Tagging(np.zeros(shape, np.int16), np.zeros(shape, np.float32))
        windows = make_windows(batch.text, sentences, self.window)
        self.backend.tag(batch, windows, tagging)
        tagging.tags[np.flatnonzero(batch.text.codes == NEWLINE)] = OUTSIDE
        return tagging

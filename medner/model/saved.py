"""Reading a saved model: a folder of JSON, safetensors and, for small networks, ONNX."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from medner.arrays import Floats
from medner.bundled import BUNDLED
from medner.errors import UsageError
from medner.model.features import Featuriser
from medner.model.tags import TagScheme
from medner.model.viterbi import Transitions

FORMAT_VERSION = 2

DESCRIPTION = "model.json"
VOCABULARIES = "vocabularies.json"
WEIGHTS = "weights.safetensors"
GATES_GRAPH = "gates.onnx"
DECODER_GRAPH = "decoder.onnx"
REPLAY = "replay.txt"
CARD = "README.md"

BUNDLED_MODELS = BUNDLED / "models"


def find_model(name: str | Path) -> Path:
    """A model's folder, from its path or the name of a bundled one."""
    bundled = BUNDLED_MODELS / name
    return bundled if not Path(name).exists() and bundled.is_dir() else Path(name)


class SavedModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / DESCRIPTION).is_file():
            raise UsageError(
                f"{folder} is not a model: it has no {DESCRIPTION}. "
                "Give the --out folder of a finished `medner train`."
            )
        try:
            self._read(json.loads((folder / DESCRIPTION).read_bytes()))
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise self._damaged(f"{type(error).__name__}: {error}") from error

    @property
    def transitions(self) -> Transitions:
        parts = (self.tensor(f"transitions.{name}") for name in Transitions._fields)
        return Transitions(*parts).only_valid(self.scheme)

    def tensor(self, name: str) -> Floats:
        return self._weights.get_tensor(name).astype(np.float32)

    def _read(self, description: dict[str, Any]) -> None:
        if description["format_version"] > FORMAT_VERSION:
            raise UsageError(f"The model {self.folder} is of a newer format. Upgrade medner.")
        self.architecture: dict[str, Any] = description["architecture"]
        self.encoder_config: dict[str, Any] = description["encoder_config"]
        self.scheme = TagScheme(tuple(map(tuple, description["layers"])))
        self.calibration: dict[str, list[float]] = description["calibration"]
        self.name_rules: dict[str, Any] | None = description.get("name_rules")
        self.features = Featuriser(json.loads((self.folder / VOCABULARIES).read_bytes()))
        self._weights = safe_open(self.folder / WEIGHTS, "numpy")
        names = self._weights.keys()
        found = {name: self._weights.get_slice(name).get_shape() for name in names}
        for name, shape in description["tensors"].items():
            if found.get(name) != shape:
                raise self._damaged(f"{WEIGHTS} lacks the tensor {name} of shape {shape}")

    def _damaged(self, cause: str) -> UsageError:
        return UsageError(f"The model {self.folder} is damaged ({cause}). Copy or train it again.")

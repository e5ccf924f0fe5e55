"""Writing a trained network as a model folder. `medner.model.saved` reads it."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from safetensors.torch import save

from medner.model import onnx_export, saved
from medner.model.network import Network
from medner.model.viterbi import Transitions


def save_model(
    network: Network,
    folder: Path,
    *,
    calibration: Mapping[str, Sequence[float]],
    card: str,
    name_rules: Mapping[str, object] | None = None,
) -> None:
    """The files are private, because a vocabulary can hold words from patients' notes."""
    transitions = zip(Transitions._fields, network.decoder.transitions(), strict=True)
    tensors = network.state_dict() | {f"transitions.{name}": t for name, t in transitions}
    halved = {name: t.detach().cpu().half().contiguous() for name, t in tensors.items()}
    description = {
        "format_version": saved.FORMAT_VERSION,
        "architecture": network.architecture.model_dump(mode="json"),
        "encoder_config": network.encoder.config(),
        "layers": network.scheme.layers,
        "calibration": calibration,
        "name_rules": name_rules,
        "tensors": {name: list(t.shape) for name, t in halved.items()},
    }
    vocabularies = json.dumps(
        network.features.vocabularies, ensure_ascii=False, separators=(",", ":")
    )
    files = {
        saved.WEIGHTS: save(halved),
        saved.VOCABULARIES: vocabularies.encode(),
        saved.CARD: card.encode(),
        **onnx_export.export(network),
    }
    # The description comes last: until it is there, the folder is not taken for a model.
    files[saved.DESCRIPTION] = json.dumps(description, ensure_ascii=False, indent=1).encode()
    for name, data in files.items():
        with open(
            folder / name, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)
        ) as file:
            file.write(data)

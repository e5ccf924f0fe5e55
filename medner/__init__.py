"""Chinese hospital notes and TCM classics to tables of entities, concepts and relations."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike, environ, fspath
from typing import TYPE_CHECKING, Any

from medner.errors import MednerError, UsageError
from medner.settings import Device, OwnStep, Profile, Settings, model_settings

if TYPE_CHECKING:
    from medner.batch import Batch
    from medner.extractor import Extractor

__all__ = ["MednerError", "OwnStep", "Settings", "UsageError", "load"]

# Once imported, ONNX Runtime would report its use to its makers over the network.
environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_Path = str | PathLike[str]


def load(
    model: _Path | Mapping[str, _Path] | None = None,
    *,
    profile: Profile = Settings.profile,
    ontology: _Path | Iterable[_Path] | None = None,
    codes: _Path | Iterable[_Path] | None = None,
    rules: _Path | None = None,
    corrections: _Path | Iterable[_Path] | None = None,
    catalog: _Path | None = None,
    steps: Iterable["OwnStep | Callable[[Batch], Batch]"] = (),
    words: bool = Settings.words,
    device: Device = Settings.device,
) -> "Extractor":
    """Load models, ontologies and rules. The options are those of `medner run`.

    Call the result with a text or a list of texts, and get Arrow tables by name.
    """
    from medner.notebooks import NotebookExtractor  # so that `medner --help` needn't import numba

    if isinstance(model, Mapping):
        models = [f"{profile}={fspath(folder)}" for profile, folder in model.items()]
    else:
        models = [fspath(model)] if model else []
    options: dict[str, Any] = {  # Settings makes paths of strings, and steps of functions.
        "ontology": ontology,
        "codes": codes,
        "rules": rules or None,
        "corrections": corrections,
        "catalog": catalog or None,
        "steps": steps,
    }
    return NotebookExtractor(
        Settings(**model_settings(models), profile=profile, words=words, device=device, **options)
    )

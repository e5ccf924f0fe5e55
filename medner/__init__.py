"""Chinese hospital notes and TCM classics to tables of entities, concepts and relations."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from medner.errors import MednerError, UsageError
from medner.settings import Device, Profile, Settings

if TYPE_CHECKING:
    from medner.extractor import Extractor

__all__ = ["MednerError", "Settings", "UsageError", "load"]

_Path = str | PathLike[str]


def load(
    model: _Path | None = None,
    *,
    profile: Profile = Settings.profile,
    ontology: _Path | Iterable[_Path] | None = None,
    rules: _Path | None = None,
    words: bool = Settings.words,
    device: Device = Settings.device,
) -> "Extractor":
    """Load models, ontologies and rules. The options are those of `medner run`.

    Call the result with a text or a list of texts, and get Arrow tables by name.
    """
    from medner.extractor import Extractor  # so that `medner --help` needn't import numba

    ontologies = [ontology] if isinstance(ontology, str | PathLike) else ontology or ()
    return Extractor(
        Settings(
            model=Path(model) if model else None,
            profile=profile,
            ontology=tuple(map(Path, ontologies)),
            rules=Path(rules) if rules else None,
            words=words,
            device=device,
        )
    )

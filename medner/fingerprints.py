"""Digests of everything that decides a document's rows, so that a rerun can tell what changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from medner.bundled import BUNDLED
from medner.model.saved import BUNDLED_MODELS, CARD
from medner.own_steps import describe_steps
from medner.settings import Settings

_PACKAGE = Path(__file__).parent
_EXTRACTING_CODE = (
    "*.py",
    "text/**/*.py",
    "model/**/*.py",
    "ontology/**/*.py",
    "rules/**/*.py",
    "tabulate/**/*.py",
)


def fingerprints(settings: Settings) -> dict[str, str]:
    code = [file for pattern in _EXTRACTING_CODE for file in sorted(_PACKAGE.glob(pattern))]
    return {
        "code": _digest([*code, BUNDLED / "text"]),
        "models": _digest(
            [BUNDLED_MODELS, *settings.own_models, *filter(None, [settings.language_model])]
        ),
        "ontologies": _digest(
            [BUNDLED / "ontology", BUNDLED / "linking", *settings.ontology, *settings.codes]
        ),
        "rules": _digest(
            [
                BUNDLED / "rules",
                *filter(None, [settings.rules, settings.catalog]),
                *settings.corrections,
            ]
        ),
        "steps": hashlib.sha256(repr(describe_steps(settings.steps)).encode()).hexdigest(),
    }


def _digest(paths: Iterable[Path]) -> str:
    """Of names and contents, so that the same files in another folder are no change."""
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and file.name != CARD:
                with file.open("rb") as stream:
                    digest.update(
                        file.name.encode() + hashlib.file_digest(stream, "sha256").digest()
                    )
    return digest.hexdigest()

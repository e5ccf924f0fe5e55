"""Default models, the starter ontology, rule packs and sample texts."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

BUNDLED = Path(__file__).parent


def bundled_rows(table: str) -> list[list[str]]:
    """The cells below the header of a TSV file, named from this folder."""
    return [line.split("\t") for line in (BUNDLED / table).read_text("utf-8").splitlines()[1:]]


@cache
def bundled_rule_files() -> list[dict[str, Any]]:
    files = sorted((BUNDLED / "rules").glob("*.toml"))
    return [tomllib.loads(file.read_text("utf-8")) for file in files]

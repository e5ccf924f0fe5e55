"""Default models, the starter ontology, rule packs and sample texts."""

from pathlib import Path

BUNDLED = Path(__file__).parent


def bundled_rows(table: str) -> list[list[str]]:
    """The cells below the header of a TSV file, named from this folder."""
    return [line.split("\t") for line in (BUNDLED / table).read_text("utf-8").splitlines()[1:]]

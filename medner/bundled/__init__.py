"""Default models, the starter ontology, rule packs and sample texts."""

from pathlib import Path

BUNDLED = Path(__file__).parent

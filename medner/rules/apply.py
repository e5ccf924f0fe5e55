"""All rules, in order."""

from dataclasses import replace

from medner.batch import Batch
from medner.rules.pack import RulePack


def apply_rules(batch: Batch, rules: RulePack) -> Batch:
    """Settle the entities, then annotate them: annotations refer to entities by row."""
    # Steps that add or change entities.

    # Steps that annotate. Where two give a value, the earlier one's stands.
    annotations = batch.annotations
    return replace(batch, annotations=annotations)

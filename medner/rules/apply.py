"""All rules, in order."""

from dataclasses import replace

from medner.batch import Batch
from medner.rules.clinical import annotate_meaning
from medner.rules.degrees import add_degrees
from medner.rules.denials import trim_denials
from medner.rules.pack import RulePack
from medner.rules.prescriptions.annotations import annotate_prescriptions
from medner.rules.prescriptions.reading import add_prescriptions


def apply_rules(batch: Batch, rules: RulePack) -> Batch:
    """Settle the entities, then annotate them: annotations refer to entities by row."""
    # Steps that add or change entities.
    batch = trim_denials(batch, rules)
    batch = add_degrees(batch, rules)
    batch, prescriptions = add_prescriptions(batch, rules)

    # Steps that annotate. Where two give a value, the earlier one's stands.
    annotations = batch.annotations
    annotations |= annotate_meaning(batch, rules)
    annotations |= annotate_prescriptions(batch, rules, prescriptions, annotations)
    return replace(batch, annotations=annotations)

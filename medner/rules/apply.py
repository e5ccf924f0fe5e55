"""All rules, in order. Those that add or remove entities come before those that describe them."""

from medner.batch import Batch
from medner.rules.allergies import read_allergies
from medner.rules.books.entries import add_entries
from medner.rules.books.uses import relate_entries
from medner.rules.clinical import annotate_meaning
from medner.rules.cued_relations import relate_by_cues
from medner.rules.degrees import add_degrees
from medner.rules.denials import drop_labels, trim_denials
from medner.rules.matching import apply_patterns
from medner.rules.pack import RulePack
from medner.rules.prescriptions.annotations import annotate_prescriptions
from medner.rules.prescriptions.reading import add_prescriptions
from medner.rules.values import add_by_layout, annotate_values

FINDERS = (
    trim_denials,
    drop_labels,
    add_by_layout,
    add_degrees,
    add_prescriptions,
    add_entries,
    apply_patterns,
    read_allergies,
)
"""Names are settled before the degrees that qualify them. Patterns come next, so that a user's have
the last word, and allergies last, since they cite the entities that are left."""
ANNOTATORS = (
    annotate_meaning,
    annotate_prescriptions,
    relate_entries,
    relate_by_cues,
)
"""Each sees what the earlier ones said. Where two give a value, the earlier one's stands."""


def find(batch: Batch, rules: RulePack) -> Batch:
    for finder in FINDERS:
        batch = finder(batch, rules)
    return batch


def annotate(batch: Batch, rules: RulePack) -> Batch:
    batch = annotate_values(batch, rules)
    for annotator in ANNOTATORS:
        batch = batch.annotated(annotator(batch, rules))
    return batch

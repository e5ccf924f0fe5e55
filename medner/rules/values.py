"""Results, dosages and durations for a batch's entities."""

from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.drugs.annotations import annotate_drugs
from medner.rules.drugs.orders import add_ordered_drugs
from medner.rules.durations import fill_durations
from medner.rules.pack import RulePack
from medner.rules.results.annotations import annotate_results
from medner.rules.results.markers import add_markers
from medner.rules.results.names import add_test_names
from medner.rules.results.pasted import add_pasted_tables
from medner.rules.sheet import Sheet
from medner.rules.tokens import Tokens


def add_by_layout(batch: Batch, rules: RulePack) -> Batch:
    """Tests and drugs that the layout vouches for. A table's rows have the last word."""
    for finder in (add_ordered_drugs, add_test_names, add_markers, add_pasted_tables):
        batch = finder(batch, rules)
    return batch


def find_values(batch: Batch, tokens: Tokens, rules: RulePack) -> Annotations:
    results, dosages = annotate_results(batch, rules), annotate_drugs(batch, rules)
    sheet = Sheet(batch.text, len(batch.entities))
    fill_durations(sheet, batch, rules)
    return results | dosages | sheet.annotations()


def annotate_values(batch: Batch, rules: RulePack) -> Batch:
    if not len(batch.entities):
        return batch
    sheet = Sheet(batch.text, len(batch.entities))
    fill_durations(sheet, batch, rules)
    results, dosages = annotate_results(batch, rules), annotate_drugs(batch, rules)
    return batch.annotated(results | dosages | sheet.annotations())

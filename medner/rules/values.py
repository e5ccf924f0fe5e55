"""Results, dosages and durations for a batch's entities."""

from medner.batch import Batch
from medner.rules.drugs.annotations import fill_dosages
from medner.rules.drugs.orders import find_ordered_drugs
from medner.rules.durations import fill_durations
from medner.rules.layouts import Layout
from medner.rules.pack import RulePack
from medner.rules.results.annotations import fill_results
from medner.rules.results.markers import find_markers
from medner.rules.results.names import find_test_names
from medner.rules.results.pasted import find_pasted_tables
from medner.rules.results.specimens import fill_specimens
from medner.rules.sheet import Sheet


def add_by_layout(batch: Batch, rules: RulePack) -> Batch:
    """Tests and drugs that the layout vouches for. Of two that overlap, the first found stands."""
    if batch.is_tcm.all():
        return batch
    layout = Layout(batch)
    laid = find_pasted_tables(layout, rules)
    find_markers(layout, rules)
    find_test_names(layout, rules)
    find_ordered_drugs(layout, rules)
    return layout.applied().with_reading(laid)


def annotate_values(batch: Batch, rules: RulePack) -> Batch:
    """It also keeps the results for the measurements table, since one name may have several."""
    sheet = Sheet(batch.text, len(batch.entities))
    reported = fill_results(sheet, batch, rules)
    fill_specimens(sheet, batch, rules)
    fill_dosages(sheet, batch, rules)
    fill_durations(sheet, batch, rules)
    return batch.annotated(sheet.annotations()).with_reading(reported)

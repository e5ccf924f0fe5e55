"""Results, dosages and durations for a batch's entities."""

from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.drugs.annotations import annotate_drugs
from medner.rules.durations import find_durations
from medner.rules.pack import RulePack
from medner.rules.results.annotations import annotate_results
from medner.rules.tokens import Tokens


def find_values(batch: Batch, tokens: Tokens, rules: RulePack) -> Annotations:
    results, dosages = annotate_results(batch, rules), annotate_drugs(batch, rules)
    return results | dosages | find_durations(batch, tokens, rules)

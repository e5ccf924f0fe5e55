"""The tables that the rules make of marked sentences."""

from dataclasses import replace
from datetime import datetime
from functools import cache

import pyarrow as pa

from medner.rules.files import load_rules
from medner.text.note_sections import Headings, add_note_sections
from tests.helpers import apply_rules, marked_batch, to_tables

bundled_rules = cache(load_rules)


def tables_of(*marked, profile="emr", rules=None, date=None):
    rules = rules or bundled_rules()
    headings = rules.compiled(_headings)
    batch = add_note_sections(marked_batch(*marked, profile=profile), headings)
    if date:
        dates = pa.array([datetime.fromisoformat(date)] * len(marked), pa.timestamp("us"))
        column = batch.documents.column_names.index("date")
        batch = replace(batch, documents=batch.documents.set_column(column, "date", dates))
    return to_tables(apply_rules(batch, rules), rules=rules)


def entities_of(*marked, **options):
    rows = tables_of(*marked, **options)["entities"].to_pylist()
    return [row | dict(row["attributes"]) for row in rows]


def relations_of(marked, relation, **options):
    """The relations of one type, as `head>tail` mentions."""
    tables = tables_of(marked, **options)
    mention = {row["entity_id"]: row["mention"] for row in tables["entities"].to_pylist()}
    rows = [row for row in tables["relations"].to_pylist() if row["type"] == relation]
    return [f"{mention[row['head_id']]}>{mention[row['tail_id']]}" for row in rows]


def _headings(rules):
    return Headings(rules["headings"].lists)

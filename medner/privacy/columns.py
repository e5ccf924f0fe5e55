"""What becomes of each column in a de-identified copy. Names mean the same in every table.

Every date moves. Any other column that is not named here keeps only what it quotes from the text.
"""

COPIED = {
    # Words of ours.
    "type", "kind", "origin", "assertion", "subject", "temporality", "side", "status", "role",
    "event_date_precision", "frequency", "route", "specimen", "comparator", "flag", "sex", "result",
    "indication_origins", "dynasty", "toxicity", "natures", "flavours", "meridians",
    "t", "n", "m", "stage", "grade",
    # Words of an ontology or a code table.
    "concept_id", "concept_name", "ontology", "code", "code_name", "indication_ids",
    "composition_id",
    # An entity's own words. One that touches an identifier is left out, row and all.
    "mention", "term", "word",
    # Numbers and flags of ours.
    "confidence", "link_score", "rank", "visit", "dynasty_from", "dynasty_conflict",
    "is_regional",
}  # fmt: skip

COUNTS = ["ingredients", "stated_ingredients"]
"""Attributes that are copied. Taken for a quotation, 3 would change with the 3 of a date."""

READINGS = {
    "value", "low", "high", "systolic", "diastolic", "dose", "cycles", "per_day", "years",
    "size_mm", "nodes_positive", "nodes_examined", "liang", "grams", "depth", "cones",
}  # fmt: skip
"""Numbers that were read from the text. They go if their row's words for them lose something."""
WORDS_OF_READINGS = {"value_text", "size_text", "dose"}

PLACES = {"entity_id", "head_id", "tail_id", "relation_id", "prescription_id", "case_id"}
"""Ids that are made of a doc_id and offsets."""

WORDS = {
    "heading", "path", "section", "attributes", "name", "value_text", "unit", "dose", "dose_unit",
    "regimen", "reaction", "site", "histology", "size_text", "herb", "preparation", "indications",
    "form", "directions", "quoted_from", "based_on", "aliases", "effects", "incompatible",
    "location", "symptoms", "pulse", "tongue", "syndromes", "diseases", "formulas", "outcome",
}  # fmt: skip
"""Quotations, which change with the text, or a rule's own wording, which is searched by itself."""

OF_BOOKS = {"title", "author", "year_from", "year_to"}
"""Only a book of imperial times keeps them."""

NAMES_OF_ENTITY = {"entity_id", "name", "concept_id"}
"""What a prescription loses when its name's entity goes. It stays, as ingredients point to it."""

"""The queries for what the reader shows of some documents, beside their text."""

from medner.entity_types import bundled_types
from medner.tabulate.registry import SCHEMAS

NOTE_TABLES = ("diagnoses", "tumours", "medications", "measurements", "allergies", "habits")
_NOT_SHOWN = ("doc_id", "start_char", "end_char", "entity_id", "concept_id")

# Entities that differ only in their place share one description.
ENTITIES = """
SELECT doc_id, start_char, end_char, json_merge_patch('{}', to_json({
    type: type, term: term, concept: concept_name, id: concept_id,
    assertion: nullif(assertion, 'present'), subject: nullif(subject, 'patient'),
    temporality: nullif(temporality, 'current'), value: value_text, unit: unit, side: side,
    event_date: exact_date(event_date, event_date_precision),
    attributes: if(cardinality(attributes) > 0, attributes, NULL)
}))::VARCHAR AS description
FROM entities WHERE doc_id IN $ids ORDER BY doc_id, start_char, end_char DESC, type
"""
DEFINITIONS = """
CREATE MACRO exact_date(day, precision) AS
    left(day::VARCHAR, CASE precision WHEN 'year' THEN 4 WHEN 'month' THEN 7 ELSE 10 END);
"""
_PRESCRIPTIONS = """
SELECT p.* EXCLUDE (entity_id, concept_id, prescription_id, composition_id, case_id, kind,
    indication_ids, indication_origins), herbs
FROM prescriptions p JOIN (
    SELECT prescription_id, list(
        {name: coalesce(concept_name, herb), herb: herb, dose: dose, preparation: preparation}
        ORDER BY start_char
    ) AS herbs
    FROM ingredients WHERE doc_id IN $ids GROUP BY 1
) USING (prescription_id)
WHERE doc_id IN $ids
"""
# An output of format 1 has its lists as relations alone.
PRESCRIPTIONS_OF_FORMAT_1 = """
WITH own AS (FROM entities WHERE doc_id IN $ids)
SELECT h.doc_id, h.start_char, h.end_char, h.term AS name,
    list(t.term ORDER BY t.start_char) FILTER (r.type = 'treats') AS indications,
    list({
        name: coalesce(t.concept_name, t.term), herb: t.term, dose: t.value_text,
        preparation: t.attributes['preparation']
    } ORDER BY t.start_char) FILTER (r.type = 'contains') AS herbs
FROM relations r JOIN own h ON h.entity_id = head_id JOIN own t ON t.entity_id = tail_id
WHERE t.assertion IS DISTINCT FROM 'absent' GROUP BY ALL HAVING herbs IS NOT NULL
"""
CARDS = {
    "prescriptions": _PRESCRIPTIONS,
    "monographs": "FROM monographs SELECT * EXCLUDE (entity_id, concept_id) WHERE doc_id IN $ids",
    "cases": "SELECT * EXCLUDE (entity_id, case_id) FROM cases WHERE doc_id IN $ids",
}
TIMELINE = f"""
SELECT DISTINCT ON (doc_id, event_date, term) doc_id, start_char, end_char,
    exact_date(event_date, event_date_precision) AS event_date, term AS name, type
FROM entities
WHERE doc_id IN $ids AND event_date IS NOT NULL AND assertion = 'present' AND subject = 'patient'
    AND type NOT IN {bundled_types().names("qualifier")}
ORDER BY event_date, doc_id, start_char
"""


def note_facts(table: str) -> str:
    """A date is shown as exactly as the text gives it."""
    cells = [
        "exact_date(f.event_date, event_date_precision) AS event_date"
        if name == "event_date"
        else f"f.{name}"
        for name in SCHEMAS[table].names
        if name not in _NOT_SHOWN
    ]
    return f"""
    SELECT f.doc_id, f.start_char, f.end_char, {", ".join(cells)} FROM {table} f
    LEFT JOIN (SELECT entity_id, event_date_precision FROM entities WHERE doc_id IN $ids)
        USING (entity_id)
    WHERE f.doc_id IN $ids ORDER BY f.doc_id, f.start_char
    """

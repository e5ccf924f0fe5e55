"""Which rows become which resources."""

import json
from pathlib import Path

from medner.entity_types import bundled_types
from medner.exports.database import Database
from medner.exports.fhir import resources
from medner.exports.fhir.elements import pruned

_DEFINITIONS = f"""
CREATE TABLE notes AS
SELECT doc_id, record_id, patient_id, date FROM documents ANTI JOIN book_documents USING (doc_id);

-- A relative's findings and those that may yet come are no facts about the patient.
CREATE VIEW stated AS
SELECT *, term AS name FROM entities
WHERE assertion IN ('present', 'possible', 'absent') AND subject = 'patient';

CREATE VIEW conditions AS
SELECT doc_id, start_char, end_char, entity_id, name, assertion, code, code_name,
    true AS is_diagnosis
FROM diagnoses WHERE assertion IN ('present', 'possible', 'absent')
UNION ALL
SELECT doc_id, start_char, end_char, entity_id, name, assertion, NULL, NULL, false
FROM stated ANTI JOIN diagnoses USING (entity_id)
WHERE type IN {bundled_types().names("indication")};

CREATE VIEW procedures AS FROM stated WHERE type IN ('procedure', 'treatment');
"""
_PATIENTS = """
SELECT DISTINCT patient_id, if(patient_id IS NULL, doc_id, NULL) AS doc_id FROM notes ORDER BY ALL
"""
_OF_ENTITY = ("type", "temporality", "concept_id", "event_date", "event_date_precision")
_FACTS = {
    "Condition": {"conditions": resources.condition},
    "Observation": {"measurements": resources.measurement, "habits": resources.habit},
    "MedicationStatement": {"medications": resources.medication_statement},
    "Procedure": {"procedures": resources.procedure},
    "AllergyIntolerance": {"allergies": resources.allergy_intolerance},
}


def write_fhir(database: Database, folder: Path, *, with_text: bool = False) -> None:
    database.execute(_DEFINITIONS)
    text = "text" if with_text else "NULL AS text"
    documents = f"SELECT notes.*, {text} FROM notes JOIN documents USING (doc_id) ORDER BY doc_id"
    files = {
        "Patient": {_PATIENTS: resources.patient},
        "DocumentReference": {documents: resources.document_reference},
    }
    for kind, sources in _FACTS.items():
        files[kind] = {_facts(database, table): convert for table, convert in sources.items()}
    for kind, queries in files.items():
        with (folder / f"{kind}.ndjson").open("w", encoding="utf-8", newline="\n") as file:
            for query, convert in queries.items():
                for row in database.rows(query):
                    file.write(json.dumps(pruned(convert(row)), ensure_ascii=False) + "\n")


def _facts(database: Database, table: str) -> str:
    """A table's rows, with their patient, and with what their entity adds."""
    own = database.types(f"FROM {table}")
    added = "".join(f"e.{column}, " for column in _OF_ENTITY if column not in own)
    return f"""
    SELECT fact.*, {added} patient_id, date, row_number() OVER (
        PARTITION BY fact.doc_id, fact.start_char, fact.end_char, fact.name ORDER BY fact::VARCHAR
    ) AS repeat
    FROM {table} fact JOIN notes USING (doc_id) LEFT JOIN entities e USING (entity_id)
    WHERE coalesce(e.subject, 'patient') = 'patient'
    ORDER BY fact.doc_id, fact.start_char, fact.end_char, fact.name, repeat
    """

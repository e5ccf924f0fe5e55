"""One function for each kind of row, which gives its resource."""

from base64 import b64encode

from medner.exports.fhir.elements import (
    Json,
    Row,
    event_date,
    fact,
    named,
    patient_id,
    quantity,
    resource_id,
    standard,
)

_VERIFICATION = {"present": "confirmed", "possible": "provisional", "absent": "refuted"}
_OF_PROCEDURES = {"present": "completed", "possible": "preparation", "absent": "not-done"}
_OF_MEDICATIONS = {"stopped": "stopped", "planned": "intended", "withheld": "not-taken"}
_CATEGORIES = {"lab_test": "laboratory", "exam": "exam"}
_FLAGS = {
    "high": "H",
    "low": "L",
    "normal": "N",
    "abnormal": "A",
    "positive": "POS",
    "negative": "NEG",
}
_COMPARATORS = {"<": "<", ">": ">", "<=": "<=", ">=": ">=", "≤": "<=", "≥": ">="}


def patient(row: Row) -> Json:
    identifier = {"system": "urn:medner:patient", "value": row["patient_id"]}
    identifiers = [identifier] if row["patient_id"] else []
    return {"resourceType": "Patient", "id": patient_id(row), "identifier": identifiers}


def document_reference(row: Row) -> Json:
    ids = {"urn:medner:document": row["doc_id"], "urn:medner:record": row["record_id"]}
    attachment = {
        "contentType": "text/plain; charset=utf-8",
        "language": "zh",
        "data": row["text"] and b64encode(row["text"].encode()).decode(),
    }
    return {
        "resourceType": "DocumentReference",
        "id": resource_id(row["doc_id"]),
        "identifier": [
            {"system": system, "value": value} for system, value in ids.items() if value
        ],
        "status": "current",
        "subject": {"reference": f"Patient/{patient_id(row)}"},
        "content": [{"attachment": attachment}],
        # The day alone, since FHIR takes no time without its zone.
        "context": {"period": {"start": row["date"] and row["date"].date().isoformat()}},
    }


def condition(row: Row) -> Json:
    category = "encounter-diagnosis" if row["is_diagnosis"] else None
    return fact("Condition", row) | {
        "verificationStatus": standard("condition-ver-status", _VERIFICATION[row["assertion"]]),
        "category": [standard("condition-category", category)],
        "code": named(row),
        "onsetDateTime": None if row["assertion"] == "absent" else event_date(row),
        "recordedDate": row["date"] and row["date"].date().isoformat(),
    }


def measurement(row: Row) -> Json:
    amount = quantity(row["value"], row["unit"])
    words = " ".join(filter(None, (row["value_text"], row["unit"])))
    return fact("Observation", row) | {
        "status": "final",
        "category": [standard("observation-category", _CATEGORIES.get(row["type"]))],
        "code": named(row),
        "effectiveDateTime": event_date(row),
        "valueQuantity": amount and amount | {"comparator": _COMPARATORS.get(row["comparator"])},
        "valueString": None if amount else words,
        "interpretation": [standard("v3-ObservationInterpretation", _FLAGS.get(row["flag"]))],
        "bodySite": {"text": row["side"]},
        "specimen": {"display": row["specimen"]},
        "referenceRange": [{end: quantity(row[end], row["unit"]) for end in ("low", "high")}],
    }


def habit(row: Row) -> Json:
    amounts = {
        "per day": quantity(row["per_day"], row["unit"]),
        "years": quantity(row["years"], "a"),
    }
    return fact("Observation", row) | {
        "status": "final",
        "category": [standard("observation-category", "social-history")],
        "code": named(row),
        "valueCodeableConcept": {"text": row["status"]},
        "component": [
            {"code": {"text": name}, "valueQuantity": amount}
            for name, amount in amounts.items()
            if amount
        ],
    }


def medication_statement(row: Row) -> Json:
    if_given = "completed" if row["temporality"] == "past" else "active"
    dosage = {
        "timing": {"code": {"text": row["frequency"]}},
        "route": {"text": row["route"]},
        "doseAndRate": [{"doseQuantity": quantity(row["dose"], row["dose_unit"])}],
    }
    return fact("MedicationStatement", row) | {
        "status": _OF_MEDICATIONS.get(row["status"], if_given),
        "medicationCodeableConcept": named(row),
        "effectiveDateTime": event_date(row),
        "dosage": [dosage],
    }


def procedure(row: Row) -> Json:
    is_done = row["assertion"] == "present"
    return fact("Procedure", row) | {
        "status": _OF_PROCEDURES[row["assertion"]],
        "code": named(row),
        "performedDateTime": event_date(row) if is_done else None,
    }


def allergy_intolerance(row: Row) -> Json:
    is_stated = row["assertion"] == "present"
    verification = "unconfirmed" if is_stated else "refuted"
    return fact("AllergyIntolerance", row, subject="patient") | {
        "clinicalStatus": standard(
            "allergyintolerance-clinical", "active" if is_stated else "inactive"
        ),
        "verificationStatus": standard("allergyintolerance-verification", verification),
        "code": named(row),
        "reaction": [{"manifestation": [{"text": row["reaction"]}]}],
    }

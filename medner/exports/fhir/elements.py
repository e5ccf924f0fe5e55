"""The parts that FHIR resources share."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

Row = Mapping[str, Any]
Json = dict[str, Any]

_TERMINOLOGY = "http://terminology.hl7.org/CodeSystem/"
_CITATION = "http://hl7.org/fhir/StructureDefinition/derivation-reference"
_SYSTEMS = {
    "ICD10": "http://hl7.org/fhir/sid/icd-10",
    "ICD9CM3": "http://hl7.org/fhir/sid/icd-9-cm",
    "LOINC": "http://loinc.org",
    "SNOMED": "http://snomed.info/sct",
}
_DATE_LENGTHS = {"year": 4, "month": 7}
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def resource_id(*parts: object) -> str:
    """Ours may be longer than FHIR allows, and hold other characters."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def patient_id(row: Row) -> str:
    """A note that names no patient gets one of its own, since every fact needs a subject."""
    return resource_id(row["patient_id"]) if row["patient_id"] else resource_id("of", row["doc_id"])


def fact(kind: str, row: Row, *, subject: str = "subject") -> Json:
    """The id, the patient, and the words that a fact cites."""
    start, end = row["start_char"], row["end_char"]
    document = {"reference": f"DocumentReference/{resource_id(row['doc_id'])}"}
    cited = [
        {"url": "reference", "valueReference": document},
        {"url": "offset", "valueInteger": start},
        {"url": "length", "valueInteger": end - start},
    ]
    return {
        "resourceType": kind,
        "id": resource_id(kind, row["doc_id"], start, end, row["name"], row["repeat"]),
        "extension": [{"url": _CITATION, "extension": cited}],
        subject: {"reference": f"Patient/{patient_id(row)}"},
    }


def standard(system: str, code: str | None) -> Json | None:
    """A code of one of HL7's own systems."""
    return {"coding": [{"system": _TERMINOLOGY + system, "code": code}]} if code else None


def named(row: Row) -> Json:
    """The text's name for a thing, with its national code and its concept where it has them."""
    national = {
        "system": "urn:medner:codes",
        "code": row.get("code"),
        "display": row.get("code_name"),
    }
    prefix, _, code = (row.get("concept_id") or "").partition(":")
    # A national extension such as I10.x00 is no code of the WHO's.
    is_standard = prefix in _SYSTEMS and (
        prefix != "ICD10" or re.fullmatch(r"[A-Z]\d\d(\.\d)?", code)
    )
    concept = {
        "system": _SYSTEMS[prefix] if is_standard else "urn:medner:concepts",
        "code": code if is_standard else row.get("concept_id"),
    }
    return {
        "coding": [coding for coding in (national, concept) if coding["code"]],
        "text": row["name"],
    }


def event_date(row: Row) -> str | None:
    """As exact as the text is: 2019, 2019-03 or 2019-03-05."""
    if row["event_date"] is None:
        return None
    return row["event_date"].isoformat()[: _DATE_LENGTHS.get(row["event_date_precision"], 10)]


def quantity(value: float | None, unit: str | None) -> Json | None:
    return None if value is None else {"value": value, "unit": unit}


def pruned(element: Any) -> Any:
    """FHIR allows no null, nothing empty, and no control character."""
    if isinstance(element, dict):
        members = ((name, pruned(value)) for name, value in element.items())
        return {name: value for name, value in members if value is not None} or None
    if isinstance(element, list):
        return [item for item in map(pruned, element) if item is not None] or None
    if isinstance(element, str):
        return _CONTROL.sub(" ", element).strip() or None
    return element

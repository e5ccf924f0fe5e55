import json
from base64 import b64decode
from datetime import date

import pytest
from fhir.resources.R4B import get_fhir_model_class

from medner.exports.export import export
from tests.exports.outputs import PRESENT, sample_rows

TEXT = "2019年行阑尾切除术。血糖>9.5，血压130/80。停华法林。青霉素过敏。吸烟。诊断：肺炎伴咯血。"


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    """By type. Each is validated; the library's R4B models are those of R4 for these types."""
    rows, folder = sample_rows(), tmp_path_factory.mktemp("fhir")
    rows.document("n5", TEXT, patient_id="p1")
    year = {"event_date": date(2019, 1, 1), "event_date_precision": "year"}
    rows.entity("阑尾切除术", "procedure", concept_id="ICD9CM3:47.09", **PRESENT | year)
    sugar = {"value": 9.5, "comparator": ">", "unit": "mmol/L", "high": 6.1, "flag": "high"}
    rows.fact("measurements", rows.entity("血糖", "lab_test"), name="血糖", **sugar)
    rows.fact("measurements", rows.entity("血压", "exam"), name="血压", value_text="130/80")
    dose = {"status": "stopped", "dose": 3, "dose_unit": "mg", "frequency": "qd"}
    rows.fact("medications", rows.entity("华法林", "drug"), name="华法林", **dose)
    rows.fact("allergies", rows.entity("青霉素", "drug"), name="青霉素", assertion="present")
    rows.fact("habits", rows.entity("吸烟", "cause"), name="smoking", status="current", years=20)
    compound = rows.entity("肺炎伴咯血", "disease", **PRESENT)
    for name, code in (("肺炎", "J18.900"), ("咯血", None)):
        rows.fact("diagnoses", compound, name=name, assertion="present", code=code)
    export(rows.write(folder / "run"), to="fhir", out=folder / "out", with_text=True)
    found = {}
    for path in (folder / "out").glob("*.ndjson"):
        found[path.stem] = [json.loads(line) for line in path.read_bytes().splitlines()]
        for resource in found[path.stem]:
            get_fhir_model_class(path.stem).model_validate(resource)
    return found


def references(element):
    if isinstance(element, dict | list):
        for name, value in element.items() if isinstance(element, dict) else enumerate(element):
            yield from [value] if name == "reference" else references(value)


def test_ids_are_distinct_and_every_reference_leads_to_one(resources):
    ids = [f"{kind}/{each['id']}" for kind in resources for each in resources[kind]]
    assert len(resources) == 7
    assert len(ids) == len(set(ids))
    assert set(references(resources)) <= set(ids)
    assert (len(resources["Patient"]), len(resources["DocumentReference"])) == (4, 5)  # no book


def test_a_fact_cites_its_words(resources):
    (procedure,) = resources["Procedure"]
    document, offset, length = procedure["extension"][0]["extension"]
    texts = {
        d["id"]: d["content"][0]["attachment"].get("data") for d in resources["DocumentReference"]
    }
    text = b64decode(texts[document["valueReference"]["reference"].partition("/")[2]]).decode()
    assert text[offset["valueInteger"] :][: length["valueInteger"]] == "阑尾切除术"
    assert (procedure["performedDateTime"], procedure["code"]["coding"][0]["code"]) == (
        "2019",
        "47.09",
    )


def test_conditions_say_how_sure_they_are_and_leave_out_relatives(resources):
    found = {
        (each["code"]["text"], each["verificationStatus"]["coding"][0]["code"])
        for each in resources["Condition"]
    }
    assert found >= {("胸痛", "refuted"), ("肺癌", "provisional"), ("咯血", "confirmed")}
    assert not {"高血压", "肺炎伴咯血"} & {name for name, _ in found}


def test_values(resources):
    sugar, pressure, smoking = resources["Observation"]
    assert sugar["valueQuantity"] == {"value": 9.5, "unit": "mmol/L", "comparator": ">"}
    assert pressure["valueString"] == "130/80"
    assert smoking["component"][0]["valueQuantity"]["value"] == 20
    (drug,) = resources["MedicationStatement"]
    assert drug["status"] == "stopped"
    assert drug["dosage"][0]["doseAndRate"] == [{"doseQuantity": {"value": 3, "unit": "mg"}}]

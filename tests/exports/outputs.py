"""Output folders with known rows, so that no model is involved."""

from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from medner.tables.manifest import MANIFEST, Counts, Manifest, RunRecord
from medner.tabulate.registry import SCHEMAS

AWKWARD = "=1+1 <script>alert(\"甲\")</script> \\, '乙';\r\n𤸷"
PRESENT = {"assertion": "present", "subject": "patient", "temporality": "current"}
ABSENT = PRESENT | {"assertion": "absent"}
CONCEPTS = {
    "内分泌病": ("X:endocrine", "category", [], ["X:not-loaded"]),
    "糖尿病": ("ICD10:E14", "disease", ["消渴;病", "DM"], ["X:endocrine"]),
    "胸痛": ("OMOP:77670", "symptom", [], []),
    "高血压": ("http://example.org/onto#高血压", "disease", [], []),
    "桂枝汤": ("F:1", "formula", [], []),
    "桂枝": ("H:1", "herb", [], []),
    "芍药": ("H:2", "herb", [], []),
}


class Rows:
    def __init__(self):
        self.tables = {name: [] for name in SCHEMAS if name != "words"}
        self.tables["concepts"] = [
            dict(zip(SCHEMAS["concepts"].names, (code, name, kind, "own", *lists), strict=True))
            for name, (code, kind, *lists) in CONCEPTS.items()
        ]

    def document(self, doc_id, text, **fields):
        row = {"doc_id": doc_id, "text": text, "source": f"/in/{doc_id}.txt", "profile": "emr"}
        self.tables["documents"].append(row | fields)
        self.text, self.doc_id = text, doc_id

    def entity(self, mention, kind, after="", **fields):
        start = self.text.index(mention, self.text.index(after))
        end, term = start + len(mention), "".join(mention.split())
        row = {"entity_id": f"{self.doc_id}:{start}:{end}:{kind}", "doc_id": self.doc_id}
        row |= {"start_char": start, "end_char": end, "mention": mention, "term": term}
        if term in CONCEPTS:
            row |= {"concept_id": CONCEPTS[term][0], "concept_name": term, "ontology": "own"}
        self.tables["entities"].append(row | {"type": kind, "confidence": 0.9} | fields)
        return row["entity_id"]

    def relation(self, head, kind, tail):
        row = {"relation_id": f"{head}:{kind}:{tail}", "doc_id": self.doc_id, "type": kind}
        self.tables["relations"].append(row | {"head_id": head, "tail_id": tail})

    def fact(self, table, entity_id, **cells):
        """A row of a fact table, which cites an entity."""
        _, start, end, _ = entity_id.split(":")
        place = {"doc_id": self.doc_id, "start_char": int(start), "end_char": int(end)}
        self.tables[table].append(place | {"entity_id": entity_id} | cells)

    def chapter(self, heading):
        start = self.text.index(heading)
        row = {"doc_id": self.doc_id, "start_char": start, "end_char": len(self.text)}
        self.tables["sections"].append(row | {"path": [heading], "kind": "chapter"})

    def write(self, folder, key=None):
        for name, rows in self.tables.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.Table.from_pylist(rows, SCHEMAS[name]), folder / name / "0.parquet")
        sizes = {name: len(rows) for name, rows in self.tables.items()}
        finished = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
        manifest = Manifest(
            finished=finished,
            counts=Counts(new=2),
            rows=sizes,
            generation=2,
            key=key,
            fingerprints={},
            files={name: {"0.parquet": size} for name, size in sizes.items()},
            previous=RunRecord(finished=finished, counts=Counts(), rows=dict.fromkeys(sizes, 3)),
        )
        (folder / MANIFEST).write_text(manifest.model_dump_json())
        return folder


def add_notes(rows):
    fields = {"patient_id": "p1", "date": datetime(2026, 1, 2), "meta": [("姓名", "张三")]}
    rows.document("n1", "患糖尿病，否认胸痛。父亲高血压。肺癌？秘密。", record_id="11", **fields)
    rows.entity("糖尿病", "disease", **PRESENT)
    pain = rows.entity("胸痛", "symptom", **ABSENT)
    rows.relation(pain, "located_in", rows.entity("胸", "body_part"))
    rows.entity("高血压", "disease", **PRESENT | {"subject": "family"})
    rows.entity("肺癌", "disease", **PRESENT | {"assertion": "possible"})

    rows.document("n2", "糖尿病伴胸痛，血糖9.5。", record_id="12", patient_id="p2")
    rows.entity("糖尿病", "disease", **PRESENT)
    pain = rows.entity("胸痛", "symptom", **PRESENT)
    rows.relation(pain, "located_in", rows.entity("胸", "body_part"))
    rows.entity("血糖", "lab_test", value=9.5, value_text="9.5", confidence=None)

    rows.document("n3", f"{AWKWARD}主诉：\r\n头痛", record_id="13", patient_id=AWKWARD)
    rows.entity(AWKWARD, "my label", confidence=0.2)
    rows.entity("头痛", "symptom", **PRESENT)

    rows.document("n4", "", record_id="14")
    reject = {"source": "/in/李四.doc", "reason": "unsupported_format", "detail": "Save as .docx."}
    rows.tables["rejects"].append(reject)


def add_books(rows):
    text = "卷上\n反恶 \r\n寒者，桂枝汤主之。\n卷下\n桂枝汤方：桂枝三两去皮 芍药三两。治头痛。"
    meta = [("author", "甲"), ("dynasty", "汉")]
    rows.document("b1", text, profile="tcm", title="甲书", meta=meta)
    rows.chapter("卷上")
    rows.chapter("卷下")
    chills = rows.entity("恶 \r\n寒", "symptom", **PRESENT | {"assertion": "conditional"})
    rows.relation(rows.entity("桂枝汤", "formula"), "treats", chills)
    formula = rows.entity("桂枝汤", "formula", "卷下")
    dose = {"value": 3, "value_text": "三两", "unit": "两"}
    twig = rows.entity("桂枝", "herb", "：", attributes=[("preparation", "去皮")], **dose)
    rows.relation(formula, "contains", twig)
    rows.relation(formula, "contains", rows.entity("芍药", "herb", **dose))
    rows.relation(formula, "treats", rows.entity("头痛", "symptom", **PRESENT))

    text = "桂枝汤：桂枝 甘草，不用芍药。"
    rows.document("b2", text, profile="tcm", title="乙书", meta=[("dynasty", "宋")])
    formula = rows.entity("桂枝汤", "formula")
    rows.relation(formula, "contains", rows.entity("桂枝", "herb", "："))
    rows.relation(formula, "contains", rows.entity("甘草", "herb"))
    rows.relation(formula, "contains", rows.entity("芍药", "herb", **ABSENT))


def sample_rows():
    rows = Rows()
    add_notes(rows)
    add_books(rows)
    return rows

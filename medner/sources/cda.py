"""Documents from HL7 CDA, as WS/T 500 uses it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from medner.bundled import bundled_rows
from medner.sources.columns import Layout
from medner.sources.markup import Element, shown_text, tag_of
from medner.sources.records import ReadOptions, Record, Reject, join_sections

_PATIENT = "recordTarget/patientRole"
_HEADER = {
    "id": "id",
    "setId": "setId",
    "versionNumber": "versionNumber",
    "title": "title",
    "effectiveTime": "effectiveTime",
    "patient": f"{_PATIENT}/id",
    "gender": f"{_PATIENT}/patient/administrativeGenderCode",
    "age": f"{_PATIENT}/patient/age",
    "encounter": "componentOf/encompassingEncounter/id",
}
_TRUTH = {"true": "有", "false": "无"}


def read_cda(root: Element, options: ReadOptions, position: str) -> Record:
    sections = [(_heading(section), _content(section)) for section in root.iter("{*}section")]
    body = _find(root, "component/nonXMLBody/text")
    if body is not None and body.get("representation") != "B64":
        sections.append(("", shown_text(body)))
    if not any(content for _, content in sections):
        return Reject(
            "no_text", "The CDA document has no text. Attachments are not read.", position
        )

    fields = {name: _value(_find(root, path)) for name, path in _HEADER.items()}
    # The standard says where the patient and the date are, whatever a table calls them.
    options = replace(options, patient_column="patient", date_column="effectiveTime")
    return Layout.of((), fields, options).document(join_sections(sections), fields, position)


def _heading(section: Element) -> str:
    """WS/T 500 leaves out most titles, and names its sections by LOINC code in English."""
    code = _find(section, "code")
    usual = None if code is None else _headings().get(code.get("code", ""))
    return _value(_find(section, "title")) or usual or _value(code) or "其他"


def _content(section: Element) -> str:
    """The narrative, and then what only the coded entries say."""
    narrative = _value(_find(section, "text"))
    entries = (
        f"{label}：{value}" if label and label != _heading(section) else value
        for entry in section.iterchildren("{*}entry")
        for label, value in _statements(entry)
        if value and value not in narrative
    )
    return "\n".join(filter(None, [narrative, *entries]))


def _statements(entry: Element) -> Iterator[tuple[str, str]]:
    for element in entry.iter("{*}value", "{*}text", "{*}name", "{*}code"):
        tag, parent = tag_of(element), element.getparent()
        code = _find(parent, "code")
        label = "" if code is None else code.get("displayName", "")
        negation = "无" * any(a.get("negationInd") == "true" for a in element.iterancestors())
        if tag in ("value", "text"):
            value = _value(element)
            yield label, _TRUTH.get(value, value and negation + value)
        elif (tag, tag_of(parent)) == ("code", "procedure") and label:
            yield "", negation + label
        elif tag == "name" and tag_of(parent).startswith("manufactured"):
            yield "", negation + _value(element)


def _value(element: Element | None) -> str:
    """What an element of any of CDA's data types says."""
    if element is None or element.get("representation") == "B64":
        return ""
    quantity = element.get("value", "") + element.get("unit", "")
    name = element.get("displayName") or element.get("extension") or ""
    return shown_text(element) or quantity or name


def _find(element: Element, path: str) -> Element | None:
    return element.find("{*}" + path.replace("/", "/{*}"))


@cache
def _headings() -> dict[str, str]:
    return dict(bundled_rows("sources/cda_sections.tsv"))

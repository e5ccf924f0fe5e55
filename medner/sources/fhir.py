"""Documents from FHIR: DocumentReference, DiagnosticReport and Composition."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from medner.sources.embedded import base64_text, cell_text
from medner.sources.layouts import standard_document
from medner.sources.markup import Element, shown_text, tag_of
from medner.sources.records import ReadOptions, Record, Reject, UnreadableError, join_sections

Resource = Mapping[str, Any]

NAMESPACE = "{http://hl7.org/fhir}"

_LISTS = ("entry", "contained", "content", "presentedForm", "section")
_NOTES = ("DocumentReference", "DiagnosticReport", "Composition")
# Where each field may stand, the best place first.
_FIELDS = {
    "id": ("id", "masterIdentifier.value"),
    "patient": ("subject.reference", "subject.identifier.value"),
    "date": ("context.period.start", "effectiveDateTime", "date", "issued"),
    "title": ("title", "description", "type.text", "code.text"),
    "encounter": ("encounter.reference",),
}


def is_resource(value: Any) -> bool:
    return isinstance(value, dict) and "resourceType" in value


def as_json(element: Element) -> Any:
    """What the same element would be in FHIR's JSON, as far as notes need it."""
    tag = tag_of(element)
    if tag == "div":
        return shown_text(element, html=True)
    if tag in ("resource", "contained") and len(element):
        return as_json(element[0])
    fields: dict[str, Any] = {"resourceType": tag} if tag[0].isupper() else {}
    for child in element:
        if (name := tag_of(child)) in _LISTS:
            fields.setdefault(name, []).append(as_json(child))
        else:
            fields.setdefault(name, as_json(child))
    return element.get("value", fields)


def read_resources(values: Iterable[Any], options: ReadOptions) -> Iterator[Record]:
    """Resources of other types, such as Patient, hold no note and are passed over."""
    number = 0
    for value in values:
        if isinstance(value, Reject):
            number += 1
            yield value._replace(position=str(number))
        resources = list(_resources(value))
        binaries = {r.get("id"): r for r in resources if r["resourceType"] == "Binary"}
        for resource in resources:
            if resource["resourceType"] in _NOTES:
                number += 1
                yield _read_note(resource, binaries, options, str(number))
    if not number:
        yield Reject("no_text", f"The FHIR file has no {', '.join(_NOTES)} resource.")


def _resources(value: Any) -> Iterator[Resource]:
    if is_resource(value):
        yield value
        entries = [entry.get("resource") for entry in value.get("entry") or ()]
        for inner in (*entries, *value.get("contained", ())):
            yield from _resources(inner)


def _read_note(
    note: Resource, binaries: Mapping[Any, Resource], options: ReadOptions, position: str
) -> Record:
    fields = {
        name: next(filter(None, (_at(note, path) for path in paths)), "")
        for name, paths in _FIELDS.items()
    }
    fields["patient"] = fields["patient"].rpartition("Patient/")[2]
    try:
        if "entered-in-error" in (note.get("status"), note.get("docStatus")):
            raise UnreadableError("bad_record", "The note is marked as entered in error.")
        sections = [*_attachments(note, binaries), *_sections(note)]
        conclusion = _at(note, "conclusion")
        if not any(conclusion in text for _, text in sections):
            sections.append(("诊断意见", conclusion))
        if not any(text for _, text in sections):
            raise UnreadableError("no_text", "The resource has no text. Links are not followed.")
    except UnreadableError as error:
        return Reject(error.reason, error.detail, position, record_id=fields["id"] or None)
    return standard_document(join_sections(sections), fields, options, position)


def _attachments(note: Resource, binaries: Mapping[Any, Resource]) -> Iterator[tuple[str, str]]:
    """Several attachments are one note in several formats, so the first that has text will do."""
    contents = [content.get("attachment", {}) for content in note.get("content", ())]
    for attachment in (*contents, *note.get("presentedForm", ())):
        target = binaries.get(_at(attachment, "url").lstrip("#").rpartition("/")[2], {})
        data = attachment.get("data") or target.get("data")
        is_picture = _at(attachment, "contentType").startswith("image/")
        if data and not is_picture and (text := base64_text(data)):
            yield "", text
            return


def _sections(parent: Resource) -> Iterator[tuple[str, str]]:
    for section in parent.get("section", ()):
        yield _at(section, "title"), cell_text(_at(section, "text.div"))
        yield from _sections(section)


def _at(value: Any, path: str) -> str:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""

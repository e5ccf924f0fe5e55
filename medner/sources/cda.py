"""Documents from HL7 CDA, as WS/T 500 uses it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from medner.bundled import bundled_rows
from medner.sources.columns import heading_of
from medner.sources.dates import parse_date
from medner.sources.embedded import base64_text, cell_text
from medner.sources.layouts import standard_document
from medner.sources.markup import Element, shown_text, tag_of
from medner.sources.records import ReadOptions, Record, Reject, UnreadableError, join_sections

_PATIENT = "recordTarget/patientRole"
_ENCOUNTER = "componentOf/encompassingEncounter"
_HEADER = {
    "id": "id",
    "setId": "setId",
    "versionNumber": "versionNumber",
    "title": "title",
    "effectiveTime": "effectiveTime",
    "gender": f"{_PATIENT}/patient/administrativeGenderCode",
    "age": f"{_PATIENT}/patient/age",
    "encounter": f"{_ENCOUNTER}/id",
}
# When the note was written comes first. `effectiveTime` is when a machine made the file.
_DATES = (
    "author/time",
    "documentationOf/serviceEvent/effectiveTime",
    "documentationOf/serviceEvent/effectiveTime/low",
    f"{_ENCOUNTER}/effectiveTime",
    f"{_ENCOUNTER}/effectiveTime/low",
    "effectiveTime",
)
# The national roots of a patient's numbers, those that files share most surely first.
_PATIENT_NUMBERS = {
    "2.16.156.10011.1.3": "身份证号",
    "2.16.156.10011.1.12": "住院号",
    "2.16.156.10011.1.11": "门诊号",
    "2.16.156.10011.1.2": "健康档案号",
    "2.16.156.10011.1.19": "健康卡号",
}
_BARE_NUMBERS = ("身份证号", "住院号", "")
_NO_NUMBER = re.compile(
    r"[\W_0]*|(.)\1{9,}|无|不详|未知|未提供|null|n/?a|unk(?:nown)?", re.IGNORECASE
)
_TRUTH = dict.fromkeys(("true", "t", "y", "1"), "有") | dict.fromkeys(
    ("false", "f", "n", "0"), "无"
)
_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
# The standard's names of data elements say more than a note would: 体格检查-体温（℃）, 呕吐标志.
_SURPLUS_IN_LABEL = re.compile(r"^\w*检查[-—]+|^是否有?|(?:标志|代码)$|[（(]含\w+[)）]$")
_UNIT_IN_LABEL = re.compile(r"[（(]([^（()）]+)[)）]$")


def read_cda(root: Element, options: ReadOptions, position: str) -> Record:
    for deleted in root.findall(".//{*}content[@revised='delete']"):
        deleted.clear(keep_tail=True)
    sections = [(_heading(section), _content(section)) for section in root.iter("{*}section")]
    if (body := _find(root, "component/nonXMLBody/text")) is not None:
        with suppress(UnreadableError):
            is_encoded = body.get("representation") == "B64"
            sections.append(("", (base64_text if is_encoded else cell_text)(shown_text(body))))
    if not any(content for _, content in sections):
        return Reject("no_text", "The CDA document has no text.", position)

    fields = {name: _value(_find(root, path)) for name, path in _HEADER.items()}
    times = (_value(_find(root, path)) for path in _DATES)
    fields["date"] = next(filter(parse_date, times), fields["effectiveTime"])
    fields |= _patient_numbers(root)
    return standard_document(join_sections(sections), fields, options, position)


def _patient_numbers(root: Element) -> dict[str, str]:
    """A hospital's numbers by their names, and the best of all numbers as `patient`.

    Numbers of different kinds may be equal, so most kinds are named in `patient`.
    """
    numbers = {
        _PATIENT_NUMBERS.get(number.get("root"), number.get("root", "")): extension
        for path in (f"{_PATIENT}/id", f"{_PATIENT}/patient/id")
        for number in root.iterfind(_qualified(path))
        if not _NO_NUMBER.fullmatch(extension := number.get("extension", "").strip())
    }
    known = [kind for kind in _PATIENT_NUMBERS.values() if kind in numbers]
    if not numbers:
        return {}
    kind = known[0] if known else min(numbers)
    patient = numbers[kind] if kind in _BARE_NUMBERS else f"{kind}:{numbers[kind]}"
    return {name: numbers[name] for name in known if name != "身份证号"} | {"patient": patient}


def _heading(section: Element) -> str:
    """WS/T 500 leaves out most titles, and names its sections by LOINC code in English."""
    code, title = _find(section, "code"), _value(_find(section, "title"))
    usual = None if code is None else _headings().get(code.get("code", ""))
    named = _value(code).removesuffix("章节")
    names = (title, usual, named, heading_of(title), heading_of(named))
    return next((name for name in names if name and not name.isascii()), "其他")


def _content(section: Element) -> str:
    """The narrative, and then what only the coded entries say."""
    narrative, heading = _value(_find(section, "text")), _heading(section)
    entries = (
        f"{label}：{value}" if label and label != heading else value
        for entry in section.iterchildren("{*}entry")
        for label, value in _statements(entry)
        if value and (label + value if value in _TRUTH.values() else value) not in narrative
    )
    return "\n".join(filter(None, [narrative, *entries]))


def _statements(entry: Element) -> Iterator[tuple[str, str]]:
    for element in entry.iter("{*}value", "{*}text", "{*}name", "{*}code"):
        tag, parent = tag_of(element), element.getparent()
        code = _find(parent, "code")
        name = "" if code is None else code.get("displayName", "")
        label = _SURPLUS_IN_LABEL.sub("", name)
        negation = "无" * any(a.get("negationInd") == "true" for a in element.iterancestors())
        if tag in ("value", "text"):
            yield _observation(label, element, negation, is_flag=name.endswith("标志"))
        elif (tag, tag_of(parent)) == ("code", "procedure") and label:
            yield "", negation + label
        elif tag == "name" and tag_of(parent).startswith("manufactured"):
            yield "", negation + _value(element)


def _observation(label: str, element: Element, negation: str, *, is_flag: bool) -> tuple[str, str]:
    value = _value(element)
    is_flag |= element.get(_TYPE, "").endswith("BL") or value.lower() in ("true", "false")
    if is_flag and value:
        return label, negation or _TRUTH.get(value.lower(), value)
    if element.get("value") and (unit := _UNIT_IN_LABEL.search(label)):
        return label[: unit.start()], value if element.get("unit") else value + unit[1]
    return label, value and negation + cell_text(value)


def _value(element: Element | None) -> str:
    """What an element of any of CDA's data types says."""
    if element is None or element.get("representation") == "B64":
        return ""
    quantity = element.get("value", "") + element.get("unit", "")
    name = element.get("displayName") or element.get("extension") or ""
    return shown_text(element) or quantity or name


def _find(element: Element, path: str) -> Element | None:
    return element.find(_qualified(path))


def _qualified(path: str) -> str:
    return "{*}" + path.replace("/", "/{*}")


@cache
def _headings() -> dict[str, str]:
    return dict(bundled_rows("sources/cda_sections.tsv"))

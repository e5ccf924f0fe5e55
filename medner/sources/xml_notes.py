"""Documents from XML: a note whose elements are its sections, or a list of such notes."""

import io
from collections.abc import Iterator
from itertools import takewhile
from typing import BinaryIO

from medner.sources import limits
from medner.sources.cda import read_cda
from medner.sources.columns import (
    distinct_names,
    has_role,
    heading_of,
    is_prose,
    known_names,
    name_key,
)
from medner.sources.dcwriter import read_dcwriter
from medner.sources.embedded import cell_text
from medner.sources.fhir import NAMESPACE, as_json, read_resources
from medner.sources.formats import reader_for
from medner.sources.layouts import Layout
from medner.sources.markup import BLOCK_TAG, Element, parse_xml, shown_text, tag_of
from medner.sources.records import (
    Part,
    ReadOptions,
    Record,
    Reject,
    UnreadableError,
    join_sections,
)
from medner.sources.tei import read_tei
from medner.sources.word import read_word_xml
from medner.sources.xml_forms import fill_in, label_of

# Roots whose inside follows a standard or an editor, and not the names of sections.
_STANDARD_ROOTS = ("ClinicalDocument", "XTextDocument", "TEI", "TEI.2")


def read_xml(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    data = limits.read_whole(stream, limits.MAX_XML_BYTES)
    root = parse_xml(data, options.encoding)
    if root.tag.endswith(":spreadsheet}Workbook") or tag_of(root) == "html":
        reader = reader_for("html" if tag_of(root) == "html" else "xls")
        yield from reader(io.BytesIO(data), part, options)
    elif tag_of(root) == "wordDocument" or root.tag.endswith("xmlPackage}package"):
        yield read_word_xml(root)
    elif root.tag.startswith(NAMESPACE):
        yield from read_resources([as_json(root)], options)
    elif notes := _repeated_notes(root, options):
        for number, note in enumerate(notes, 1):
            try:
                yield _read_note(note, options, str(number))
            except UnreadableError as error:
                yield Reject(error.reason, error.detail, str(number))
    else:
        yield _read_note(_unwrapped(root), options, "")


def _unwrapped(root: Element) -> Element:
    """The note inside elements that only wrap it."""
    while len(root) == 1 and not (root.attrib or _is_standard(root) or _has_own_text(root)):
        if not (_is_standard(root[0]) or root[0].attrib or len(root[0])) or _is_section(root[0]):
            break
        root = root[0]
    return root


def _repeated_notes(parent: Element, options: ReadOptions) -> list[Element]:
    """The records of an export: elements of one name, with no text beside them."""
    while not (_is_standard(parent) or _has_own_text(parent)):
        if len(notes := [child for child in parent if _is_standard(child)]) > 1:
            return notes
        bearing = [child for child in parent if _bears_text(child, options)]
        if len({child.tag for child in bearing}) != 1 or _is_section(bearing[0]):
            break
        if len(notes := list(parent.iterchildren(bearing[0].tag))) > 1:
            return notes
        parent = bearing[0]
    return []


def _read_note(note: Element, options: ReadOptions, position: str) -> Record:
    match tag_of(note):
        case "ClinicalDocument":
            return read_cda(note, options, position)
        case "XTextDocument":
            return read_dcwriter(note, position)
        case "TEI" | "TEI.2":
            return read_tei(note, position)
    fill_in(note)
    attributes = list(_attributes(note))
    items = [item for item in attributes if _is_text(*item, options)]
    items += _sections(note, is_root=True)
    layout = Layout.of((), [name for name, _ in attributes + items], options)

    keys = {name_key(name) for name, _ in items}
    if named := keys & set(map(name_key, options.text_columns)):
        sections = [item for item in items if name_key(item[0]) in named]
    elif keys & set(known_names("text")):
        sections = [item for item in items if _is_text(*item, options)]
    else:
        sections = [item for item in items if item[0] not in layout.used]
    if not any(content for _, content in sections):
        return Reject("no_text", "The XML holds no text.", position)

    in_text = set(sections)
    others = [item for item in dict.fromkeys(attributes + items) if item not in in_text]
    fields = dict(zip(distinct_names(n for n, _ in others), (v for _, v in others), strict=True))
    text = join_sections((_heading(name), cell_text(body)) for name, body in sections)
    return layout.document(text, fields, position)


def _sections(element: Element, *, is_root: bool = False) -> list[tuple[str, str]]:
    """The name and text of each element that holds text, after the names of its groups."""
    name = label_of(element) or tag_of(element)
    if tag_of(element) == "XTextDocument":
        record = read_dcwriter(element, "")
        return [] if isinstance(record, Reject) else [("text", record.text)]
    if _is_content(element):
        content = shown_text(element) or element.get("value", "").strip()
        return [("text" if is_root and name.isascii() else name, content)] if content else []
    children = list(element)
    if _is_section(element) and has_role(tag_of(children[0]), "label") and len(children) > 1:
        name = shown_text(children.pop(0))
    inner = [section for child in children for section in _sections(child)]
    if is_root:
        return inner
    if name == tag_of(element) and name.isascii():
        # A group such as <body> or <patient> is no section, and its id is not the note's.
        return [(f"{name}.{key}" if has_role(key, "id") else key, text) for key, text in inner]
    own = list(takewhile(lambda section: _is_unnamed(section[0]), inner))
    return [(name, "\n".join(text for _, text in own)), *inner[len(own) :]] if inner else []


def _attributes(note: Element) -> Iterator[tuple[str, str]]:
    for element in note.iter():
        prefix = "" if element is note else f"{tag_of(element)}."
        if element is note or not label_of(element):
            yield from ((prefix + k, v) for k, v in element.items() if not k.startswith("{"))


def _is_standard(element: Element) -> bool:
    return tag_of(element) in _STANDARD_ROOTS


def _is_section(element: Element) -> bool:
    tag = tag_of(element)
    is_named = has_role(tag, "xml_section") or bool(heading_of(tag))
    return is_named or (bool(label_of(element)) and _is_content(element))


def _is_content(element: Element) -> bool:
    """Whether an element is running text, as opposed to a group of elements."""
    # phpMyAdmin calls each record a table.
    is_markup = all(tag_of(c) in ("p", "br", "table") and c.find("column") is None for c in element)
    has_runs = any(has_role(tag_of(child), "xml_run") for child in element)
    return is_markup or has_runs or _has_own_text(element)


def _has_own_text(element: Element) -> bool:
    return any(text and text.strip() for text in (element.text, *(c.tail for c in element)))


def _bears_text(element: Element, options: ReadOptions) -> bool:
    return any(
        _is_text(name, value, options)
        for node in element.iter()
        for name, value in ((tag_of(node), node.text or ""), *node.items())
    )


def _is_text(name: str, value: str, options: ReadOptions) -> bool:
    names = (*known_names("text"), *map(name_key, options.text_columns))
    is_code = name.isascii() and value.isascii() and bool(value.strip())
    is_section = bool(heading_of(name)) and not is_code
    return name_key(name) in names or is_section or is_prose([value.strip()])


def _heading(name: str) -> str:
    return "" if _is_unnamed(name) else heading_of(name) or name


def _is_unnamed(name: str) -> bool:
    return has_role(name, "text") or bool(BLOCK_TAG.fullmatch(name))

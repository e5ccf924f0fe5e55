"""Documents from the XML of DCWriter, the editor inside many record systems."""

import re

from medner.sources.markup import Element
from medner.sources.records import Document, Record, Reject
from medner.sources.symbols import UNTICKED, box

_ASKS = re.compile("有/?无|是/?否")
_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"


def read_dcwriter(root: Element, position: str) -> Record:
    """The body as it is printed: without the page's margins, prompts, lists and deletions."""
    # Tracked deletions are ordinary text, in a style that names who deleted it.
    deleted = {
        style.get("Index", str(number))
        for number, style in enumerate(root.iterfind("ContentStyles/Styles/Style"))
        if style.findtext("DeleterIndex", "-1") != "-1"
    }
    text = _content(root, deleted).strip() or root.findtext("BodyText", "").strip()
    if not text:
        return Reject("no_text", "The editor's document has no text.", position)
    return Document(text, position, title=root.findtext("Info/Title", "").strip() or None)


def _content(parent: Element, deleted: set[str]) -> str:
    return "".join(_shown(element, deleted) for element in parent.iterfind("XElements/*"))


def _shown(element: Element, deleted: set[str]) -> str:
    kind = element.get(_TYPE, element.tag)
    is_margin = "Header" in kind or "Footer" in kind
    if is_margin or element.findtext("Visible") == "false" or element.get("StyleIndex") in deleted:
        return ""
    if any(word in kind for word in ("ParagraphFlag", "LineBreak", "PageBreak")):
        return "\n"
    if "CheckBox" in kind or "RadioBox" in kind:
        caption = element.findtext("Caption") or element.findtext("Text", "")
        return box(element.findtext("Checked", "").lower() == "true") + caption
    if "Field" in kind:
        return _field(element, deleted)
    if "Button" in kind or "Image" in kind:
        return ""
    if element.find("XElements") is None:
        return element.findtext("Text", "") or " " * bool(element.get("WhitespaceCount"))
    content = _content(element, deleted)
    if kind.endswith("Cell"):
        return content.strip() + "\t"
    return content.rstrip("\t") + "\n" if kind.endswith("Row") else content


def _field(field: Element, deleted: set[str]) -> str:
    """`InnerValue` may be the code of a choice, so it counts only where nothing else is stored."""
    choices = {
        item.findtext("Value") or item.findtext("Text", ""): item.findtext("Text", "")
        for item in field.iterfind("FieldSettings/ListSource/Items/*")
    }
    if field.find("XElements/*") is None:
        stored = field.findtext("InnerValue", "")
        codes = [stored] if stored in choices or not choices else stored.split(",")
        value = "、".join(choices.get(code, code) for code in codes)
    else:
        value = _content(field, deleted)
    if not value.strip():
        is_question = choices or _ASKS.search(field.findtext("BackgroundText", ""))
        return UNTICKED if is_question else ""
    return field.findtext("LabelText", "") + value + field.findtext("UnitText", "")

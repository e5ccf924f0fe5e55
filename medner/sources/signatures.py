"""The format that content shows, whatever it is called. Formats go by their usual suffix."""

import re

from medner.sources.decoding import decode

_BINARY = {b"PK\x03\x04": "package", b"\xd0\xcf\x11\xe0": "compound", b"%PDF-": "pdf"}
_OPENING = re.compile(
    r"""[\s\ufeff]*+(?:
        (?P<rtf>\{\\rtf)
      | (?P<json>(?:\[\s*)?\{\s*"[^"\n]*"\s*:)
      | (?P<hl7>[MFB][SH][HS]\|\^~)
      | (?P<mht>(?:(?:From|Subject|Date|Snapshot-[\w-]+):.*\n){0,6}MIME-Version:)
      | (?P<html>(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)?<(?:!doctype\s+html|html|head|meta)[\s>])
      | (?P<xml><\?xml)
      | <(?P<tag>[^\W\d][\w:.-]*)(?:\s[^<>]*)?/?>
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_HTML_TAG = re.compile("body|[bpui]|br|div|em|font|h[1-6]|label|[ou]l|span|strong|style|table")
_HTML_BLOCK = re.compile(r"</(?:p|div|table|li|h[1-6])>|<(?:p|div)[\s>]", re.IGNORECASE)
_HTML_FORM = re.compile(r"<(?:input|select)[\s>]|<\w[^<>]*display: ?none", re.IGNORECASE)
# Books open with these, and their markup is read with their text.
_BOOK_TAGS = ("book", "menu", "F", "目录", "目錄", "篇名")


def format_of_bytes(data: bytes, encoding: str | None = None) -> str:
    """Office's zip files are a "package", and its older files a "compound"."""
    return binary_format(data) or format_of_text(decode(data, encoding))


def binary_format(data: bytes) -> str | None:
    return next((name for opening, name in _BINARY.items() if data.startswith(opening)), None)


def format_of_text(text: str) -> str:
    """Text with only a few tags in it is "txt": its line ends count, as they don't in HTML."""
    opening = _OPENING.match(text)
    if opening and not opening["tag"]:
        return str(opening.lastgroup)
    if opening and _HTML_TAG.fullmatch(opening["tag"].lower()):
        if _HTML_BLOCK.search(text):
            return "html"
    elif opening and opening["tag"] not in _BOOK_TAGS and not opening["tag"].startswith("pb:"):
        holds_elements = text[opening.end() :].lstrip().startswith("<")
        if "</" in text and (holds_elements or text.rstrip().endswith(">")):
            return "xml"
    return "html" if "<" in text and _HTML_FORM.search(text) else "txt"

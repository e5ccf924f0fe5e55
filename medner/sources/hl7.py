"""Documents from HL7 version 2: the reports and notes in ORU and MDM messages."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from medner.sources import limits
from medner.sources.columns import heading_of
from medner.sources.decoding import decode
from medner.sources.embedded import base64_text, cell_text
from medner.sources.layouts import standard_document
from medner.sources.records import (
    Part,
    ReadOptions,
    Record,
    Reject,
    UnreadableError,
    join_sections,
)

_SEGMENT_END = re.compile(r"[\r\n\x0b\x1c]+(?=[A-Z][A-Z0-9]{2}\||\Z)")
_ESCAPE = re.compile(r"\\([FSTREHN]|\.[a-z]{2}[ +\-\d]*|X(?:[0-9A-Fa-f]{2})+)\\")
_ESCAPED = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", ".br": "\n", ".sp": "\n"}
_TEXT_TYPES = ("TX", "FT", "ED", "")
_CODED_TYPES = ("CE", "CWE", "CNE")
_WITHDRAWN = ("D", "W", "X")
_FLAGS = {"H": "↑", "HH": "↑", "L": "↓", "LL": "↓"}
# Where each field may stand, the best place first.
_FIELDS = {
    "id": (("TXA", 12), ("OBR", 3), ("MSH", 9)),
    "patient": (("PID", 3), ("PID", 2)),
    "date": (("TXA", 4), ("OBR", 7), ("MSH", 6)),
    "gender": (("PID", 8),),
    "encounter": (("PV1", 19),),
}


class _Segment(list[str]):
    def field(self, number: int) -> str:
        return self[number] if number < len(self) else ""

    def component(self, number: int, which: int = 0) -> str:
        components = self.field(number).partition("~")[0].split("^")
        return _unescaped(components[which]) if which < len(components) else ""

    def label(self, number: int) -> str:
        """The words of a coded field, else its code."""
        return self.component(number, 1) or self.component(number)


def read_hl7(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    source = decode(limits.read_whole(stream, limits.MAX_XML_BYTES), options.encoding)
    messages: list[list[_Segment]] = []
    for line in _SEGMENT_END.split(source.strip()):
        segment = _Segment(line.split("|"))
        if segment[0] == "MSH":
            messages.append([])
        if messages:
            messages[-1].append(segment)
    if not messages:
        raise UnreadableError("damaged", "The file has no MSH segment, so it is not HL7.")
    for number, message in enumerate(messages, 1):
        try:
            yield _read_message(message, options, str(number))
        except UnreadableError as error:
            yield Reject(error.reason, error.detail, str(number))


def _read_message(message: list[_Segment], options: ReadOptions, position: str) -> Record:
    first = {segment[0]: segment for segment in reversed(message)}
    fields = {
        name: next(filter(None, (first[s].component(n) for s, n in places if s in first)), "")
        for name, places in _FIELDS.items()
    }
    fields["title"] = next(
        (first[s].label(n) for s, n in (("OBR", 4), ("TXA", 2)) if s in first), ""
    )
    sections, last = [], ""
    for heading, content in filter(None, map(_statement, message)):
        # A report is often sent as one segment for each of its lines.
        sections.append(("" if heading == last else heading, content))
        last = heading
    if not any(content for _, content in sections):
        raise UnreadableError("no_text", "The HL7 message has no report.")
    return standard_document(join_sections(sections), fields, options, position)


def _statement(segment: _Segment) -> tuple[str, str] | None:
    """The heading and the text that a segment adds."""
    if segment[0] == "NTE":
        return "", _unescaped(segment.field(3).replace("~", "\n"))
    if segment[0] == "DG1":
        return "诊断", segment.component(3, 1) or segment.component(4)
    if segment[0] != "OBX" or segment.field(11) in _WITHDRAWN:
        return None
    kind, label, value = segment.field(2), segment.label(3), _value(segment)
    heading = heading_of(label)
    if heading or kind in _TEXT_TYPES or (kind == "ST" and ("。" in value or label.isascii())):
        return heading or ("" if label.isascii() else label), value
    usual = f"（参考值{segment.field(7)}）" if segment.field(7) else ""
    # The caret of 10^9/L is seldom escaped.
    is_power = segment.field(6).startswith("10^")
    result = value + (f"×{segment.field(6)}" if is_power else segment.component(6))
    return ("", f"{label}：{result}{_FLAGS.get(segment.field(8), '')}{usual}") if value else None


def _value(observation: _Segment) -> str:
    kind, value = observation.field(2), observation.field(5)
    if kind == "ED" and observation.component(5, 3).lower() == "base64":
        return base64_text(observation.component(5, 4))
    if kind in _CODED_TYPES:
        return observation.label(5)
    if kind == "SN":
        return value.replace("^", "")
    # A tilde starts a new line, but senders forget to escape the one in 3~5天.
    return cell_text(_unescaped(re.sub(r"(?<!\d)~|~(?!\d)", "\n", value)))


def _unescaped(text: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        if escape[1].startswith("X"):
            return decode(bytes.fromhex(escape[1][1:]))
        return _ESCAPED.get(escape[1][:3], "")

    return _ESCAPE.sub(meaning, text)

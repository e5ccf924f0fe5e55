"""Reads a list that a denial announces: 否认以下疾病:1.哮喘;2.痛风 becomes 否认哮喘、痛风."""

import re
from collections.abc import Iterator

from medner.text.edits import Edits, layout_words

_LEAD = re.compile(
    r"(?<!有)(?:(?:否认|无|没有|未见|未患过?|未出现|未发现|不伴)(?:患?有)?"
    r"(?P<announced>(?:以下|下列|如下|下述)[㐀-鿿、]{0,10}(?::|(?=\n)))|否认(?P<colon>:))"
)
_MARK = r"(?P<mark>\(?\d{1,2}[.、)](?!\d)|[①-⑳]|[-*•·])"
_ITEM = re.compile(
    rf"(?P<gap>[ ,;。、]*\n{{0,2}} *){_MARK}? *"
    r"(?P<words>[^\W\d①-⑳_](?:\([^()\n]{2,20}\)|\w(?<![①-⑳])(?![.)])|、(?=[㐀-鿿])){0,30}?"
    r"|\d[㐀-鿿]{1,20})(?=[ ,;。\n]|、?(?:\(?\d{1,2}[.、)]|[①-⑳]))"
)
_NUMBER = re.compile(r"\d+|[①-⑳]")


def read_denied_lists(edits: Edits) -> None:
    for lead in _LEAD.finditer(edits.folded):
        if not (items := list(_items(edits.folded, lead.end()))):
            continue
        edits.dropped.append((lead.start(str(lead.lastgroup)), items[0].start("words")))
        for item in items[1:]:
            edits.put("、", item.start(), item.start("words"))


def _items(folded: str, start: int) -> Iterator[re.Match[str]]:
    """Those that are marked alike, or that have no mark and a line each."""
    first = item = _ITEM.match(folded, start)
    while first and item and _style(item) == _style(first):
        is_own_line = item["gap"].strip(" ;、") == "\n" and folded[item.end()] in ";\n。"
        if item["words"] in layout_words("section") or not (item["mark"] or is_own_line):
            return
        yield item
        item = _ITEM.match(folded, item.end())


def _style(item: re.Match[str]) -> str:
    return _NUMBER.sub("1", item["mark"] or "")

"""Reads a list that a denial announces: 否认以下疾病:1.哮喘;2.痛风 becomes 否认哮喘、痛风."""

import re
from collections.abc import Iterator

from medner.text.edits import Edits, layout_words

_DENIAL, _ANNOUNCING = ("|".join(layout_words(role)) for role in ("denies_list", "announces_list"))
_LEAD = re.compile(
    rf"(?<!有)(?:(?:{_DENIAL})(?:患?有)?"
    rf"(?P<announced>(?:{_ANNOUNCING})[㐀-鿿、]{{0,10}}(?::|(?=\n)))|否认(?P<colon>:))"
)
_NUMBER = r"\d{1,2}|[一二三四五六七八九十]|[A-Z](?=[.)])|[①-⑳]"
_MARK = rf"(?<![\dA-Z])\(?(?:{_NUMBER})(?:[、)]|\.(?!\d(?!型))|(?<=[①-⑳]))"
_ITEM = re.compile(
    rf"(?P<gap>[ ,;。、]*\n{{0,2}} *)(?P<mark>{_MARK}|[-*•·])? *"
    rf"(?P<words>\w[^\n;。:]{{0,60}}?)(?=[ ,、]*(?:[;。\n]|{_MARK}))"
)
# Word and HTML keep a list's numbers out of its text, so only the wording shows where it ends.
_STATEMENT = re.compile(
    rf"^(?:{'|'.join(layout_words('opens_statement'))})|,|[\d一二两三四五六七八九十半数余][天日周月年]"
)


def read_denied_lists(edits: Edits) -> None:
    for lead in _LEAD.finditer(edits.folded):
        items = list(_items(edits.folded, lead.end()))
        if items or lead["announced"]:
            first = items[0].start("words") if items else lead.end()
            edits.dropped.append((lead.start(str(lead.lastgroup)), first))
        for item in items[1:]:
            edits.put("、", item.start(), item.start("words"))
        for item in items:
            # After the last item on a shared line, a comma may open a new statement.
            if "\n" in item["gap"] or item is not items[-1]:
                commas = (at for at in range(*item.span("words")) if edits.folded[at] == ",")
                edits.replaced |= dict.fromkeys(commas, "、")


def _items(folded: str, start: int) -> Iterator[re.Match[str]]:
    """Those that are marked alike, or that have no mark and a line each."""
    first = item = _ITEM.match(folded, start)
    while first and item and _style(item) == _style(first):
        is_bare_line = item["gap"].strip(" ;、") == "\n" and not _STATEMENT.search(item["words"])
        if item["words"] in layout_words("section") or not (item["mark"] or is_bare_line):
            return
        yield item
        item = _ITEM.match(folded, item.end())


def _style(item: re.Match[str]) -> str:
    return re.sub(_NUMBER, "1", item["mark"] or "")

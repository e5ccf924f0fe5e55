"""Books in the markup of an edition such as Wikisource's: their front matter and sections."""

import re

from medner.text.books.layout import FACT_KEYS, Layout, Section, names_formula
from medner.text.editions import Edition, Heading, matches, remove_markup

_FACT = re.compile(
    rf"(?<![\w-])({'|'.join(FACT_KEYS)}) *[=:] *[\"']?"
    r"(?:\[\[(?:[^\[\]|]*[|:])?)?([^\[\]{}|<\"'\n]*)"
)
_VOLUME = re.compile(r"卷[之第]?[一二三四五六七八九十百上中下首末]+$|第.{1,4}卷")
_LONGEST_BOLD_HEADING = 30


def read_marked(layout: Layout, editions: list[Edition]) -> None:
    for edition in editions:
        for block in matches(edition.front_matter, layout.folded):
            layout.dropped.append(block.span())
            for fact in _FACT.finditer(layout.folded, *block.span()):
                layout.state(fact[1], layout.spelled(fact, 2).strip("./"))
    headings = [heading for edition in editions for heading in remove_markup(layout, edition)]
    headings.sort(key=lambda heading: heading.match.start())
    names = _names(layout, headings)
    if headings and _is_title(layout, headings, names[0]):
        layout.facts.setdefault("title", names.pop(0).strip("《》"))
        layout.dropped.append(headings.pop(0).match.span())

    above: list[tuple[int, str]] = []
    for (match, depth, _), name in zip(headings, names, strict=True):
        is_formula = names_formula(match["text"].strip("* '"))
        if not name or (depth is None and len(name) > _LONGEST_BOLD_HEADING):
            continue
        if depth is None:
            kind = "formula" if is_formula else "subheading"
            path = (*(outer for _, outer in above), name)
        else:
            above = [outer for outer in above if outer[0] < depth]
            in_chapter = any(not _VOLUME.search(outer) for _, outer in above)
            kind = "formula" if is_formula and in_chapter else "chapter"
            above.append((depth, name))
            path = tuple(outer for _, outer in above)
        layout.sections.append(Section(match.start(), name, path, kind))
        if layout.folded[match.end()] == "\n":
            layout.line_ends.append(match.end())


def _names(layout: Layout, headings: list[Heading]) -> list[str]:
    """The headings in the book's spelling, without the markup inside them."""
    is_markup = layout.is_dropped()
    spans = (range(*heading.match.span("text")) for heading in headings)
    return [
        "".join(layout.replaced.get(at) or layout.spelling[at] * (not is_markup[at]) for at in span)
        .replace("\n", " ")
        .strip()
        for span in spans
    ]


def _is_title(layout: Layout, headings: list[Heading], name: str) -> bool:
    """The first heading is the title if it says so itself, or stands above all the others."""
    if name == layout.facts.get("title"):
        return True
    is_highest = [heading.has_title_level for heading in headings]
    is_alone = is_highest[0] and len(headings) > 1 and not any(is_highest[1:])
    return is_alone and not _VOLUME.fullmatch(name) and "title" not in layout.facts

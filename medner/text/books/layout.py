"""What a reader finds in one book: markup, headings and front matter."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from medner.text.edits import Edits

LONGEST_HEADING = 200
"""A heading is copied into each row below it, so a book without line breaks must not be one."""
FACT_KEYS = {
    **dict.fromkeys(("书名", "标题", "TITLE"), "title"),
    **dict.fromkeys(("作者", "AUTHOR", "OVERRIDE_AUTHOR"), "author"),
    **dict.fromkeys(("朝代", "DYNASTY", "TIMES"), "dynasty"),
    **dict.fromkeys(("年份", "YEAR"), "year"),
}

_FORMULA = re.compile(r"[方汤丸散膏丹饮煎圆酒锭]子?[。:]?$")
_FACT = re.compile(r"^(书名|作者|朝代|年份):(.*)\n", re.MULTILINE)
_BYLINE = re.compile(
    r"(?:^| )[\[(【]?([东西南北]?[汉晋隋唐宋金元明清]|民国)[\])】·. ]*"
    r"([㐀-鿿]{2,4}?) ?[编原]?[著撰述](?=¶| |$)",
    re.MULTILINE,
)
_FRONT_MATTER_LENGTH = 600


class Section(NamedTuple):
    start: int
    heading: str
    path: tuple[str, ...]
    kind: str


@dataclass
class Layout(Edits):
    """A reader's findings. All positions are indices into `folded`."""

    line_ends: list[int] = field(default_factory=list)
    """Characters that become line feeds, or stay so however long their line is."""
    sections: list[Section] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    """Title, author, dynasty and year, as far as the book states them."""
    herb_lines: set[int] = field(default_factory=set)
    """Where lines start whose numbers count herbs, and so open no clause."""
    _chapter: tuple[str, ...] = ()

    def spelled(self, match: re.Match[str], group: int | str = 0) -> str:
        return self.spelling[match.start(group) : match.end(group)].strip()

    def keep_as_line(self, start: int, end: int) -> None:
        """Make line ends of the characters on either side of a heading."""
        self.line_ends += (start - 1, end) if start else (end,)

    def lose_glyph(self, start: int, end: int) -> None:
        """Put a space for the code of a glyph, as other books do for the glyphs they have lost."""
        self.dropped.append((start, end - 1))
        self.replaced[end - 1] = " "

    def open_chapter(self, start: int, path: tuple[str, ...]) -> None:
        self._chapter = path
        self.sections.append(Section(start, path[-1], path, "chapter"))

    def open_subheading(self, start: int, heading: str, *, is_formula: bool) -> None:
        kind = "formula" if is_formula else "subheading"
        self.sections.append(Section(start, heading, (*self._chapter, heading), kind))

    def open_clause(self, start: int, number: str) -> None:
        """A clause goes by its chapter's heading, and its number ends its path."""
        heading = self._chapter[-1] if self._chapter else number
        self.sections.append(Section(start, heading, (*self._chapter, number), "clause"))

    def read_facts(self) -> None:
        """Take lines such as 作者:张仲景 out of the front matter."""
        for line in _FACT.finditer(self.folded, 0, _FRONT_MATTER_LENGTH):
            self.dropped.append(line.span())
            self.state(line[1], self.spelled(line, 2))

    def state(self, label: str, value: str) -> None:
        """Note a fact, by its folded label. The first statement of it stands."""
        if FACT_KEYS[label] == "dynasty":
            value, _, period = re.sub("[‧•・∙．]", "·", value).partition("·")  # 明·万历六年
            if re.search(r"\d", period):
                self.facts.setdefault("year", period)
        if value:
            self.facts.setdefault(FACT_KEYS[label], value)

    def read_byline(self) -> re.Match[str] | None:
        """Take the author and dynasty from a line such as 清·徐灵胎著."""
        byline = _BYLINE.search(self.folded, 0, _FRONT_MATTER_LENGTH)
        if byline:
            self.facts.setdefault("author", self.spelled(byline, 2))
            self.facts.setdefault("dynasty", self.spelled(byline, 1))
        return byline


def names_formula(heading: str) -> bool:
    """Whether a folded heading ends as the name of a formula does."""
    return bool(_FORMULA.search(heading[-3:]))

"""A list of diagnoses, cut into its items."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from medner.rules.diagnoses.headings import DiagnosisList
from medner.rules.pack import RulePack

REMEMBERED = 4096
"""So many phrases keep their reading, since a hospital writes the same few again and again."""

# The 2 of 2.2型糖尿病 is a number, and those of 2.5CM, L2、3 and 2型 are none.
_NUMBER = re.compile(
    r"(?=[\d(一二三四五六七八九十①-⑳])"  # Most places fail here, which is quick.
    r"(?<![\d/\-~第颈腰骶孕产])(?<!(?<![气血脓])胸)(?<!\d[.、])(?<!(?<![A-Z\d])[CTLS])"
    r"(?:\(?(?P<marked>\d{1,2}) ?[、.):,](?:(?!\d)|(?=[12]型|21-?三体))"
    r"|(?P<bare>\d)(?= ?[12]型| ?(?![型级期度年月日天周次个枚点椎肋趾指产])[一-鿿])"
    r"|\(?(?P<chinese>[一二三四五六七八九十])[、)](?!三尖))|(?P<circled>[①-⑳])"
)
_MARKUP = r"(?:<|&LT;)/?[A-Z][ -~]{0,200}?(?:>|&GT;)|&(?:AMP;)?[A-Z]+;"
_BLANK = re.compile(rf"(?:{_MARKUP}|[\s\"“”\\:,;.。、])*")
_PHRASE = re.compile(rf"(?:\([^()。\n]{{0,80}}\)|[一-鿿]+|(?!{_MARKUP})(?:\d\.\d|[^,;。\n.]))*")
_SHORT_SENTENCE = re.compile(r"[^,;:。\n]{2,16}[。\n]")
_OTHER_LABEL = re.compile(r"[一-鿿]{2,8}(?<![病炎癌症瘤伤常查])(?<!查因):")
_BRACKETED = re.compile(r"\([^()]*\)")
_SENTENCE_END = re.compile(r"[。\n]")


class Phrase(NamedTuple):
    """A stretch between commas, which may still be a compound."""

    start: int
    end: int
    item: int | None
    """Which item it is of a numbered list, from 1."""
    is_certain: bool
    """Whether its place says that it is a diagnosis, whatever its words."""


class ItemReader:
    def __init__(self, rules: RulePack) -> None:
        narrative = rules.regex(
            r"{diagnosis_words.narrative}|(?<![\d/-])(?:19|20)\d\d[-./年]"
            r"|(?<![^ ,;。.\n:])(?!{diagnosis_words.despite_start})"
            r"{diagnosis_words.narrative_start}"
        )
        self._story = lru_cache(REMEMBERED)(lambda text: narrative.search(masked_brackets(text)))

    def __call__(self, string: str, listed: DiagnosisList) -> Iterator[Phrase]:
        """An item ends where a narrative begins, and the list unless its next number follows."""
        start = _skip_blanks(string, listed.start, listed.limit)
        numbers = _numbers(string, start, listed.limit)
        if not numbers:
            yield from self._phrases(string, start, listed.limit, None)
            return
        limits = [*(number.start() for number in numbers[1:]), listed.limit]
        for item, (number, limit) in enumerate(zip(numbers, limits, strict=True), 1):
            yield from self._phrases(string, number.end(), limit, item)
            stop = _SENTENCE_END.search(string, _skip_blanks(string, number.end(), limit), limit)
            if stop and _skip_blanks(string, stop.end(), limit) < limit and stop[0] == "。":
                return

    def _phrases(self, string: str, at: int, limit: int, item: int | None) -> Iterator[Phrase]:
        is_first = True
        while (start := _skip_blanks(string, at, limit)) < limit:
            gap = string[at:start]
            end = _end_of(_PHRASE, string, start, limit)
            # After a full stop only a sentence of a few words goes on with the list.
            if not is_first and "。" in gap and not _SHORT_SENTENCE.match(string, start):
                return
            if "\n" in gap and not is_first and _OTHER_LABEL.match(string, start):
                return
            if story := self._story(string[start:end]):
                yield Phrase(start, start + story.start(), item, is_certain=False)
                return
            yield Phrase(start, end, item, is_first)
            at, is_first = max(end, start + 1), False


def _numbers(string: str, start: int, limit: int) -> list[re.Match[str]]:
    """The numbers of a list's items. One may be repeated or skipped, but 1 begins another list."""
    first = _NUMBER.match(string, start, limit)
    if not first or (first["bare"] and _value(first) != 1):
        return []
    numbers = [first]
    for number in _NUMBER.finditer(string, first.end(), limit):
        step = _value(number) - _value(numbers[-1])
        # A writer may forget a number's mark, but 3级 and (1) inside an item number nothing.
        if number.lastgroup != first.lastgroup and not (number["bare"] and step == 1):
            continue
        if number[0].startswith("(") != first[0].startswith("("):
            continue
        if _value(number) == 1:
            break
        if step == 1 or (number["marked"] and -1 <= step <= 2):
            numbers.append(number)
    return numbers


def _value(number: re.Match[str]) -> int:
    if numeral := number["chinese"] or number["circled"]:
        return int(unicodedata.numeric(numeral))
    return int(number["marked"] or number["bare"])


def masked_brackets(phrase: str) -> str:
    """The same length, with what is in brackets masked."""
    return _BRACKETED.sub(lambda found: "_" * len(found[0]), phrase)


def _skip_blanks(string: str, at: int, limit: int) -> int:
    return _end_of(_BLANK, string, at, limit)


def _end_of(pattern: re.Pattern[str], string: str, at: int, limit: int) -> int:
    found = pattern.match(string, at, limit)
    return found.end() if found else at

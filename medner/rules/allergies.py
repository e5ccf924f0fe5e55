"""Allergies, stated or denied. The wording finds them, since no tagger knows 粉尘 or 芒果."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.rules.pack import RulePack
from medner.rules.statements import Subjects, find_words, sentence_start
from medner.spans import Spans

_Span = tuple[int, int]
_LONGEST_NAME = 14
_LONGEST_LATIN_NAME = 30
_LONGEST_AFFIX = 3
_LONGEST_ANSWER = 60


class Allergy(NamedTuple):
    start: int
    end: int
    """The allergen's name, or the statement if it names none: 否认过敏史."""
    is_named: bool
    assertion: str
    reaction: _Span | None = None


@dataclass(frozen=True)
class Allergies:
    found: list[Allergy]
    were_tagged: list[bool]
    """For each, whether a therapy stood there before any correction."""


def read_allergies(batch: Batch, rules: RulePack) -> Batch:
    words = [word for word in find_words(batch, rules, "allergies") if word[2] != "ignored"]
    if not words:
        return batch
    reader, subjects = rules.compiled(_Reader), Subjects(batch, rules)
    therapies = batch.entities.spans[batch.are("therapy")].outermost()
    found: dict[int, Allergy] = {}
    for start, end, kind in words:
        if subjects.is_the_patients(start):
            read = reader.read(batch.text.string, start, end, therapies)
            said = [Allergy(start, end, False, "absent")] if kind == "none_known" else read
            found |= {allergy.start: allergy for allergy in said if allergy.start not in found}
    if not found:
        return batch
    allergies = sorted(found.values())
    spans = Spans(*np.array([allergy[:2] for allergy in allergies], np.int64).T)
    return batch.with_reading(Allergies(allergies, spans.overlaps(therapies).tolist()))


class _Reader:
    def __init__(self, rules: RulePack) -> None:
        def regex(*parts: str) -> re.Pattern[str]:
            """`{.name}` is short for a list of [allergy_words]."""
            return rules.regex("".join(parts).replace("{.", "{allergy_words."))

        self._label = regex(r"(?:史|药物?|情况|物|[原源]| HISTORY)?(?:[】\]]:?|:| TO )\s{0,3}")
        self._answer_end = regex(r"[。;\n]|\.(?!\S)|[, ][^,、 :]{2,6}:|,{.turns}")
        self._no = regex(r"{.no}(?=[,。;.\s]|$|殊|特殊)")
        self._unknown = regex("史?[ :]?{.unknown}")
        self._denied_after = regex(r"史?(?: ?\([-—×]\)|阴性| 无)")
        self._warned = regex("{cues.conditional_before}|{cues.informing}|是否|有无|询问")
        self._risk = regex(r"(?:反应)?(?:[、等][^,。;]{0,20})?的?(?:风险|可能性?[,。]|者)")
        self._denial = regex("(?<![A-Z])(?!{.like_openings}){cues.denied_before}(?![A-Z])")
        self._in_denied_list = regex("[及和与或]|.*{.other_histories}.*[、及和]{.classes}+$")
        self._doubt = regex("{.doubts}")
        self._own_start = regex(
            r".*(?:过敏(?:反应)?史?[、 ]?|但|\d[、.]|(?<=:[无有否]) ",
            "|[、 ](?!{.like_openings})(?=有|对|自[述诉]|否认|无))",
        )
        self._opening = regex(
            r"(?:.*(?!{.like_openings})(?:对|时|[年月天]前|出现|患者))?",
            r'(?:[ "“]|(?!{.like_openings}){.openings}(?!(?<=[A-Z])[A-Z]))*',
        )
        self._closing = regex(r'(?:[ "”]|{.closings})*\Z')
        self._class = regex(r"(?<![他它余种中痛炎生菌醉压糖疗])类?(?:药物|食物|抗生素)\Z")
        self._item = regex(r'(?:\([^()]*\)|[^、,/+及和与或()"“”])+')
        self._classes = regex("{.classes}")
        self._only_classes = regex("{.classes}{2,}")
        self._no_allergen = regex(r"{.other_histories}|[史病症]\Z|\A(?:{.no_allergens}|\d)")
        self._reaction = regex(
            r"(?:反应|史)?(?: ?\((?:表现为)?(?P<bracketed>[^()]{0,12}{.reactions}[^()]{0,12})\)",
            r"|,?[^,。;\n、]{0,6}?{.showing}(?:为|是|出现|:)*",
            r"(?P<told>[^,。;\n]{0,12}?{.reactions}(?:[、及伴][^,。;\n、等]{2,6})*))",
        )
        self._names = lru_cache(1024)(self._names_in)

    def read(self, text: str, start: int, end: int, therapies: Spans) -> Iterator[Allergy]:
        """The allergies of the statement that has 过敏 at `start`."""
        clause = _clause_start(text, start)
        if self._unknown.match(text, end) or self._is_warning(text, start, end):
            return
        if text.startswith("史,", end) and self._classes.fullmatch(text, clause, start):
            return  # a label whose colon became a comma
        own = self._own_start.match(text, clause, start)
        first = own.end() if own else clause
        label = self._label.match(text, end)
        if label and not self._denial.search(text, first, start):
            yield from self._answer(text, first, (start, end), label.end())
            return
        is_denied = self._denial.search(text, first, start) or self._denied_after.match(text, end)
        # The denial may stand further back: 无药物过敏史及食物过敏史, 无外伤，输血及药物过敏史.
        if not is_denied and self._in_denied_list.match(text, first, start):
            is_denied = self._denial.search(text, sentence_start(text, start), start)
        is_doubted = self._doubt.search(text, first, start) or text[end] == "?"
        assertion = "possible" if is_doubted else "absent" if is_denied else "present"
        reaction = self._reaction_at(text, end) if assertion != "absent" else None
        names = [(first + a, first + b) for a, b in self._names(text[first:start])]
        names = [_narrowed(name, therapies) for name in names]
        if not names and assertion != "absent":
            names = _last_therapy(therapies, sentence_start(text, start), start)
        yield from (Allergy(*name, True, assertion, reaction) for name in names)
        # 未见过敏反应 is about one dose, and no history.
        if not names and text[end] == "史" and (is_denied or text[start - 1] == "有"):
            yield Allergy(start, end + 1, False, assertion)

    def _is_warning(self, text: str, start: int, end: int) -> bool:
        if text[end] in "史:":
            return False
        warned = self._warned.search(text, sentence_start(text, start, ",。\n"), start)
        return bool(warned or self._risk.match(text, end))

    def _answer(self, text: str, clause: int, word: _Span, at: int) -> Iterator[Allergy]:
        """What follows a label: 药物过敏史：青霉素(皮疹)、磺胺."""
        limit = min(at + _LONGEST_ANSWER, len(text))
        found = self._answer_end.search(text, at, limit)
        stop = found.start() if found else limit
        if "\n" in text[word[1] : at] and ":" in text[at:stop]:
            return  # The field is empty, and this is the next one.
        kinds = [(clause + a, clause + b) for a, b in self._names(text[clause : word[0]])]
        is_no = self._no.match(text, at)
        if is_no or text[at:stop] in ("有", "是"):
            assertion = "absent" if is_no else "present"
            yield from (Allergy(*kind, True, assertion) for kind in kinds)
            if not kinds:
                yield Allergy(word[0], max(is_no.end() if is_no else stop, at), False, assertion)
        elif "过敏" not in text[at:stop] and not self._unknown.match(text, at):
            assertion = "absent" if self._denial.match(text, at) else "present"
            for first, last in self._names(text[at:stop]):
                reaction = self._reaction_at(text, at + last)
                yield Allergy(at + first, at + last, True, assertion, reaction)

    def _names_in(self, words: str) -> list[_Span]:
        """The allergens of a list, by their places in it."""
        names = []
        opening = self._opening.match(words)
        for item in self._item.finditer(words, opening.end() if opening else 0):
            start, end = self._trimmed(words, *item.span())
            name = words[start:end]
            if names and names[-1][1] + 1 == item.start() and words[names[-1][1]] in '"”':
                continue  # the 类药物 of “磺胺”类药物
            if self._only_classes.fullmatch(name):  # 食物药物
                names += [each.span() for each in self._classes.finditer(words, start, end)]
            elif self._is_allergen(name):
                names.append((start, end))
        return names

    def _trimmed(self, words: str, start: int, end: int) -> _Span:
        for mark in "(等":  # 洛铂等化疗药物
            at = words.find(mark, start, end)
            end = at if at > start else end
        opening = self._opening.match(words, start, end)
        start = opening.end() if opening else start
        closing = self._closing.search(words, start, end)
        end = closing.start() if closing else end
        if not self._only_classes.fullmatch(words, start, end):
            kind = self._class.search(words, start + 1, end)
            end = kind.start() + words.startswith("类", kind.start()) if kind else end
        return start, end

    def _is_allergen(self, name: str) -> bool:
        longest = _LONGEST_LATIN_NAME if name.isascii() else _LONGEST_NAME
        return 0 < len(name) <= longest and not self._no_allergen.search(name)

    def _reaction_at(self, text: str, at: int) -> _Span | None:
        found = self._reaction.match(text, at)
        return found.span(found.lastgroup or 0) if found else None


def _clause_start(text: str, at: int) -> int:
    """Inside a bracket, that is the clause."""
    start = sentence_start(text, at, ",。;:\n【")
    bracket = text.rfind("(", start, at)
    return bracket + 1 if bracket > text.rfind(")", start, at) else start


def _narrowed(name: _Span, therapies: Spans) -> _Span:
    """A name that holds a drug and several other words is that drug: 奈达铂化疗药引起."""
    for start, end in _last_therapy(therapies, *name):
        if name[1] - name[0] - (end - start) > _LONGEST_AFFIX:
            return start, end
    return name


def _last_therapy(therapies: Spans, start: int, end: int) -> list[_Span]:
    """What was being given: 输注紫杉醇时出现过敏反应."""
    row = int(therapies.end.searchsorted(end, side="right")) - 1
    is_near = row >= 0 and therapies.start[row] >= start
    return [(int(therapies.start[row]), int(therapies.end[row]))] if is_near else []

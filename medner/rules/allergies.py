"""Allergies, stated or denied. The wording finds them, since no tagger knows 粉尘 or 芒果."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from medner.arrays import Mask
from medner.batch import Batch
from medner.rules.lazy import LazyPatterns, pattern
from medner.rules.pack import RulePack
from medner.rules.statements import find_statements, sentence_start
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
    was_given: bool = False
    """Whether the text tells of the dose that caused it: 输注紫杉醇时过敏."""


@dataclass(frozen=True)
class Allergies:
    found: list[Allergy]
    were_tagged: list[bool]
    """For each, whether a therapy stood there before any correction."""


def read_allergies(batch: Batch, rules: RulePack) -> Batch:
    if not (statements := [*find_statements(batch, rules, "allergies")]):
        return batch
    reader = rules.compiled(_Reader)
    therapies = batch.entities.spans[batch.are("therapy")].outermost()
    found: dict[int, Allergy] = {}
    for start, end, kind, *_ in statements:
        read = reader.read(batch.text.string, start, end, therapies)
        said = [Allergy(start, end, False, "absent")] if kind == "none_known" else read
        found |= {allergy.start: allergy for allergy in said if allergy.start not in found}
    if not found:
        return batch
    allergies = sorted(found.values())
    spans = Spans(*np.array([allergy[:2] for allergy in allergies], np.int64).T)
    return batch.with_reading(Allergies(allergies, spans.overlaps(therapies).tolist()))


def are_allergens(batch: Batch) -> Mask | None:
    """Which entities are named only as what a patient is allergic to. None if there is none.

    No cue reaches the 青霉素 of 青霉素、海鲜过敏 where the tagger has taken 海鲜过敏 whole.
    """
    reading = batch.reading(Allergies)
    names = [each[:2] for each in reading.found if not each.was_given] if reading else []
    return batch.entities.spans.overlaps(Spans(*np.array(names, np.int64).T)) if names else None


class _Reader(LazyPatterns):
    # Before the word 过敏
    _warned = pattern("{cues.conditional_before}|{cues.informing}|防(?!接种)|是否|有无|询问")
    _denial = pattern("(?<![A-Z])(?!{allergy.like_openings}){cues.denied_before}(?![A-Z])|不\\Z")
    _in_denied_list = pattern("[及和与或]|.*{allergy.other_histories}.*[、及和]{allergy.classes}+$")
    _doubt = pattern("{allergy.doubts}")
    _giving = pattern("{allergy.giving}")
    _own_start = pattern(
        r".*(?:过敏(?:反应)?史?[、 ]?|但|\d[、.]|(?<=:[无有否]) ",
        "|[、 ](?!{allergy.like_openings})(?=有|对|自[述诉]|否认|无))",
    )
    # After it
    _unknown = pattern("史?[ :]?{allergy.unknown}")
    _denied_after = pattern(r"史?(?: ?\([-—×]\)|阴性| 无)")
    _risk = pattern(r"(?:反应)?(?:[、等][^,。;]{0,20})?的?(?:风险|可能性?[,。]|者)")
    _label = pattern(
        r"(?:史|药物?|情况|物|[原源]| HISTORY)?(?:[】\]]:?|:| TO )\s{0,3}",
        r"(?:有\((?!{allergy.no_allergens}))?",
    )
    _no = pattern(r"{allergy.no}(?=[,。;.\s]|$|殊|特殊)")
    _answer_end = pattern(r"[。;\n]|\.(?!\S)|[, ][^,、 :]{2,6}:|,{allergy.turns}")
    _specifics = pattern(
        r"史?(?:[,(]{allergy.specifying}:?|\((?![^()]*{allergy.reactions}))(?P<names>[^,。;:()\n]{2,40})"
    )
    _reaction = pattern(
        r"(?:反应|史)?(?: ?\((?:表现为)?(?P<bracketed>[^()]{0,12}{allergy.reactions}[^()]{0,12})\)",
        r"|(?:,?[^,。;\n、]{0,6}?{allergy.showing}(?:为|是|出现|起|:)*|[,:](?={allergy.reactions}))",
        r"(?P<told>[^,。;\n]{0,12}?{allergy.reactions}(?:[、及伴][^,。;\n、等]{2,6})*))",
    )
    # Within a list of names
    _item = pattern(r'(?:\([^()]*\)|[^、,/+及和与或()"“”])+')
    _opening = pattern(
        r"(?:.*(?!{allergy.like_openings})(?:对|时|[年月天]前|出现|患者))?",
        r'(?:[ "“]|(?!{allergy.like_openings}){allergy.openings}(?!(?<=[A-Z])[A-Z]))*',
    )
    _closing = pattern(r'(?:[ "”]|{allergy.closings})*\Z')
    _class = pattern(r"(?<![他它余种中痛炎生菌醉压糖疗])类?(?:药物|食物|抗生素)\Z")
    _classes = pattern("{allergy.classes}")
    _only_classes = pattern("{allergy.classes}{2,}")
    _no_allergen = pattern(
        r"{allergy.other_histories}|[史病症]\Z|\A(?:{allergy.no_allergens}|{allergy.reactions}\Z|\d)"
    )

    def __init__(self, rules: RulePack) -> None:
        super().__init__(rules)
        self._remembered_names = lru_cache(1024)(self._names_in)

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
        names = [_narrowed(name, therapies) for name in self._names(text, first, start)]
        is_vague = not names or (len(names) == 1 and self._classes.search(text, *names[0]))
        if is_vague and not is_denied and (specifics := self._specifics.match(text, end)):
            names = self._names(text, *specifics.span("names")) or names  # 药物过敏史(青霉素)
        was_given = not names or bool(self._giving.search(text, first, start))
        if not names and assertion != "absent":
            names = _last_therapy(therapies, sentence_start(text, start), start)
        yield from (Allergy(*name, True, assertion, reaction, was_given) for name in names)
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
        kinds = self._names(text, clause, word[0])
        is_no = self._no.match(text, at)
        if is_no or text[at:stop] in ("有", "是"):
            assertion = "absent" if is_no else "present"
            yield from (Allergy(*kind, True, assertion) for kind in kinds)
            if not kinds:
                yield Allergy(word[0], max(is_no.end() if is_no else stop, at), False, assertion)
        elif "过敏" not in text[at:stop] and not self._unknown.match(text, at):
            is_denied = self._denial.match(text, at)
            for start, end in self._names(text, at, stop):
                is_absent = is_denied or self._denied_after.match(text, end)
                assertion = "absent" if is_absent else "present"
                yield Allergy(start, end, True, assertion, self._reaction_at(text, end))

    def _names(self, text: str, start: int, end: int) -> list[_Span]:
        return [(start + a, start + b) for a, b in self._remembered_names(text[start:end])]

    def _names_in(self, words: str) -> list[_Span]:
        """The allergens of a list, by their places in it."""
        names: list[_Span] = []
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

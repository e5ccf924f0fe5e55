"""The single diagnoses in a phrase such as 左肺癌伴左肺不张 or 冠心病 心律失常-房颤."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.rules.diagnoses.items import REMEMBERED, Phrase, masked_brackets
from medner.rules.pack import RulePack
from medner.spans import Spans

_STAGE = (
    r"(?:心功能|KILLIP|NYHA|FIGO|CHILD(?:-PUGH)?| ){0,3}"
    r"(?:[IVⅡⅢⅣ1-5一二三四][-~]?){1,4}[ABC]?\d? ?[级期]"
    r"|[YRCP]{0,2}T[0-4X][A-D]?\d? ?N[0-3X][A-C]? ?M+[01X][A-C]?期?|G[1-4]|STAGE ?[IV1-5]+[ABC]?"
    r"|(?:STANFORD|DEBAKEY|GARDEN|IG) ?[A-Z]{1,3}型"
)
_BEFORE_METASTASIS = r"(?:(?<=癌)|(?<=癌术后)|(?<=癌晚期))(?=[^术晚转_伴并].{0,30}转移)"
_GAP = r"(?<![A-Z])[ -]|[ -](?![A-Z])"  # but not between English words
_JOIN = r"(?>{diagnosis_words.joins})(?!{diagnosis_words.features}(?![一-鿿]))"
_ENGLISH_JOIN = r"(?: |(?<![A-Z]))(?:WITH|AND|ON|S/P) "
_ELECTROLYTE = "[高低][钾钠氯钙镁磷]"
_BRACKETS = r"\([^()]*\)?"
_PATTERN_IN_BRACKETS = re.compile(r"\(([^()]{2,})\)")
_IN_PREGNANCY = "妊娠合并"
"""A disease in pregnancy is one diagnosis, with a code of its own."""
_END, _SEAM = 1, 2
_UNSURE = ("?", "待查")
_HAS_WORD = re.compile(r"[一-鿿].|[A-Z]{2}")


class Diagnosis(NamedTuple):
    start: int
    end: int
    """Of the name, without stage, grade and words of doubt."""
    full_end: int
    """With the stage and grade, for which a table may have a finer code."""
    assertion: str


class Findings:
    """What the tagger and the ontology say of the places in a batch's text."""

    def __init__(self, batch: Batch) -> None:
        self.rows = np.flatnonzero(batch.are("disease", "symptom", "syndrome"))
        self.spans = batch.entities.spans[self.rows]
        known = batch.matches.spans[batch.matches.is_type("disease", "syndrome")]
        diseases = Spans.concat([batch.entities.spans[batch.are("disease")], known])
        marks = np.zeros(len(batch.text) + 1, np.uint8)
        marks[diseases.end] = _END
        seams = diseases.start[marks[diseases.start] == _END]
        marks[self.spans.end] = _END
        # The tagger may take two diseases for one, which the ontology's names then tell apart.
        marks[seams[~Spans(seams - 1, seams + 1).within(known)]] = _SEAM
        self.marks = marks.tobytes()
        """For each place, whether a finding ends there, and whether another disease follows."""


class Splitter:
    def __init__(self, rules: RulePack) -> None:
        self._join = rules.regex(
            rf"(?:{_JOIN}|[:—①-⑳]|{_ENGLISH_JOIN}|{_GAP})+|(?<=\?)|(?<=待查)"
            rf"|{_BEFORE_METASTASIS}|(?<={_ELECTROLYTE})(?={_ELECTROLYTE})"
        )
        doubts = "{diagnosis_words.doubt_after}|{diagnosis_words.unexplained}"
        doubts += "|{diagnosis_words.excluded}"
        self._head = rules.regex(
            r"(?:[ \"“”\\①-⑳]|(?P<doubt>{diagnosis_words.doubt_before})|{diagnosis_words.lead_in}"
            r"|(?P<excluded>{diagnosis_words.excluded})"
            rf"|{_ENGLISH_JOIN}|{{diagnosis_words.joins}}(?![^,]{{1,10}}的))*"  # not 伴有幻觉的抑郁
        )
        marks = r"[ \"“”\\—\-]"
        self._closing = rules.regex(rf"(?:{doubts}|{marks})+\Z")
        self._tail = rules.regex(
            rf"(?:{{diagnosis_words.course}}[组型]?|伴急性加重|{_STAGE}|{_BRACKETS}|{doubts}|{marks}){{1,12}}\Z"
        )
        self._doubt = rules.regex(
            r"{diagnosis_words.doubt_after}|(?<=[炎癌瘤病核症征])(?:待查|待诊)"
        )
        self._excluded = rules.regex(r"(?<![待不能需未]){diagnosis_words.excluded}[) ]*\Z")
        self._ending = rules.regex(rf"(?:{{diagnosis_words.endings}}|{_ELECTROLYTE})\Z")
        self._read = lru_cache(REMEMBERED)(self._diagnoses)

    def __call__(
        self, string: str, phrase: Phrase, findings: Findings, kind: str
    ) -> list[Diagnosis]:
        at = phrase.start
        text, marks = string[at : phrase.end], findings.marks[at : phrase.end + 1]
        # A pathologist may begin with what the specimen is.
        is_certain = phrase.is_certain and kind != "pathology"
        return [
            Diagnosis(at + start, at + end, at + full_end, assertion)
            for start, end, full_end, assertion in self._read(
                text, marks, is_certain, kind == "tcm"
            )
        ]

    def _diagnoses(
        self, text: str, marks: bytes, is_certain: bool, is_tcm: bool
    ) -> list[Diagnosis]:
        diagnoses = []
        for number, (found, end) in enumerate(self._parts(text, marks)):
            is_listed = (is_certain and (number == 0 or is_tcm)) or text.endswith(_UNSURE, 0, end)
            has_word = _HAS_WORD.search(text, found.start, found.end)
            if has_word and (is_listed or self._is_whole(text, marks, found)):
                diagnoses.append(found)
                # 水肿病(脾肾阳虚证) is a disease and its pattern.
                pattern = _PATTERN_IN_BRACKETS.search(text, found.end, end)
                if pattern and (is_tcm or pattern[1].endswith("证")):
                    diagnoses.append(self._trimmed(text, *pattern.span(1)))
        return diagnoses

    def _parts(self, text: str, marks: bytes) -> Iterator[tuple[Diagnosis, int]]:
        """Each with its end. A cut follows a whole diagnosis, so 头部、双上肢皮肤裂伤 stays one."""
        masked = masked_brackets(text)
        cuts = [join.span() for join in self._join.finditer(masked)]
        cuts += [(at, at) for at in range(1, len(text)) if marks[at] == _SEAM]
        start = 0
        for end, following in sorted(cuts):
            if end <= start or masked[end - 1 : end + 1] == "__":
                continue
            if text[start:following] == _IN_PREGNANCY:
                continue
            found = self._trimmed(text, start, end)
            if found.start >= found.end:
                start = following
            elif self._is_whole(text, marks, found) or text.endswith(_UNSURE, start, end):
                # A stage after a space still belongs to the diagnosis before it.
                if self._tail.match(text, end):
                    break
                yield found, end
                start = following
        if start < len(text):
            yield self._trimmed(text, start, len(text)), len(text)

    def _trimmed(self, text: str, start: int, end: int) -> Diagnosis:
        head = self._head.match(text, start, end)
        start = head.end() if head else start
        tail = self._tail.search(text, start, end)
        name_end = tail.start() if tail else end
        closing = self._closing.search(text, name_end, end)
        if (head and head["doubt"]) or (tail and self._is_doubted(text[:name_end], tail[0])):
            assertion = "possible"
        elif (head and head["excluded"]) or self._excluded.search(text, name_end, end):
            assertion = "absent"
        else:
            assertion = "present"
        return Diagnosis(start, name_end, closing.start() if closing else end, assertion)

    def _is_doubted(self, name: str, tail: str) -> bool:
        """In 肺炎(真菌性?) the doubt is not of the pneumonia."""
        return "(?)" in tail or bool(self._doubt.search(name[-1:] + masked_brackets(tail)))

    def _is_whole(self, text: str, marks: bytes, found: Diagnosis) -> bool:
        if marks[found.end] or marks[found.full_end]:
            return True
        return bool(self._ending.search(text, max(found.end - 3, found.start), found.end))

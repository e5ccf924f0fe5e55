"""The single diagnoses in a phrase such as 左肺癌伴左肺不张 or 冠心病 心律失常-房颤."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.rules.diagnoses.items import Phrase, masked_brackets
from medner.rules.pack import RulePack
from medner.spans import Spans

_STAGE = (
    r"(?:心功能|KILLIP|NYHA|FIGO|CHILD(?:-PUGH)?| ){0,3}"
    r"(?:[IVⅡⅢⅣ1-5一二三四][-~]?){1,4}[ABC]?\d? ?[级期]"
    r"|[YRCP]{0,2}T[0-4X][A-D]?\d? ?N[0-3X][A-C]? ?M+[01X][A-C]?期?|G[1-4]|STAGE ?[IV1-5]+[ABC]?"
)
_BEFORE_METASTASIS = r"(?:(?<=癌)|(?<=癌术后)|(?<=癌晚期))(?=[^术晚转_伴并].{0,30}转移)"
_GAP = r"(?<![A-Z])[ -]|[ -](?![A-Z])"  # but not between English words
_BRACKETS = r"\([^()]*\)?"
_PATTERN_IN_BRACKETS = re.compile(r"\(([^()]{2,})\)")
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
    """What the tagger and the ontology say of stretches of a batch's text."""

    def __init__(self, batch: Batch) -> None:
        self.rows = np.flatnonzero(batch.are("disease", "symptom", "syndrome"))
        self.spans = batch.entities.spans[self.rows]
        known = batch.matches.spans[batch.matches.is_type("disease", "syndrome")]
        diseases = batch.entities.spans[batch.are("disease")]
        self._ends = np.union1d(self.spans.end, known.end).tolist()
        # The tagger may take two diseases for one, which the ontology's names then tell apart.
        starts = np.union1d(diseases.start, known.start)
        seams = np.intersect1d(np.union1d(diseases.end, known.end), starts)
        self._seams = seams[~Spans(seams - 1, seams + 1).within(known)].tolist()

    def ends_at(self, at: int) -> bool:
        return bisect_right(self._ends, at) > bisect_left(self._ends, at)

    def seams(self, start: int, end: int) -> list[int]:
        """Where one disease follows another with nothing between."""
        return self._seams[bisect_right(self._seams, start) : bisect_left(self._seams, end)]


class Splitter:
    def __init__(self, rules: RulePack) -> None:
        self._join = rules.regex(
            rf"(?:{{diagnosis_words.joins}}|[:—]|{_GAP})+|(?<=\?)|(?<=待查)|{_BEFORE_METASTASIS}"
        )
        doubts = "{diagnosis_words.doubt_after}|{diagnosis_words.unexplained}"
        doubts += "|{diagnosis_words.excluded}"
        self._head = rules.regex(
            r"(?:[ \"“”\\]|(?P<doubt>{diagnosis_words.doubt_before})|{diagnosis_words.lead_in}"
            r"|(?P<excluded>{diagnosis_words.excluded})"
            r"|{diagnosis_words.joins})*"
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
        self._ending = rules.regex(r"{diagnosis_words.endings}\Z")

    def __call__(
        self, string: str, phrase: Phrase, findings: Findings, kind: str
    ) -> Iterator[Diagnosis]:
        is_tcm = kind == "tcm"
        for number, (start, end) in enumerate(self._parts(string, phrase, findings)):
            found = self._trimmed(string, start, end)
            # A pathologist may begin with what the specimen is.
            is_certain = phrase.is_certain and kind != "pathology" and (number == 0 or is_tcm)
            is_certain |= string.endswith(_UNSURE, start, end)
            has_word = _HAS_WORD.search(string, found.start, found.end)
            if has_word and (is_certain or self._is_whole(string, found, findings)):
                yield found
                # 水肿病(脾肾阳虚证) is a disease and its pattern.
                pattern = _PATTERN_IN_BRACKETS.search(string, found.end, end)
                if pattern and (is_tcm or pattern[1].endswith("证")):
                    yield self._trimmed(string, *pattern.span(1))

    def _parts(self, string: str, phrase: Phrase, findings: Findings) -> Iterator[tuple[int, int]]:
        """A phrase is cut only after a whole diagnosis, so 头部、双上肢皮肤裂伤 stays one."""
        masked = masked_brackets(string[phrase.start : phrase.end])
        cuts = [
            (phrase.start + join.start(), phrase.start + join.end())
            for join in self._join.finditer(masked)
        ]
        cuts += [(at, at) for at in findings.seams(phrase.start, phrase.end)]
        start = phrase.start
        for end, following in sorted(cuts):
            if end <= start or masked[end - phrase.start - 1 : end - phrase.start + 1] == "__":
                continue
            found = self._trimmed(string, start, end)
            if found.start >= found.end:
                start = following
            elif self._is_whole(string, found, findings) or string.endswith(_UNSURE, start, end):
                # A stage after a space still belongs to the diagnosis before it.
                if self._tail.match(string, end, phrase.end):
                    break
                yield start, end
                start = following
        if start < phrase.end:
            yield start, phrase.end

    def _trimmed(self, string: str, start: int, end: int) -> Diagnosis:
        head = self._head.match(string, start, end)
        start = head.end() if head else start
        tail, closing = (part.search(string, start, end) for part in (self._tail, self._closing))
        name_end = tail.start() if tail else end
        after = masked_brackets(string[name_end:end]).replace("_", " ")
        doubt = self._doubt.search(string[name_end - 1] + after) or "(?)" in string[name_end:end]
        if doubt or (head and head["doubt"]):
            assertion = "possible"
        elif (head and head["excluded"]) or self._excluded.search(string, name_end, end):
            assertion = "absent"
        else:
            assertion = "present"
        return Diagnosis(start, name_end, closing.start() if closing else end, assertion)

    def _is_whole(self, string: str, found: Diagnosis, findings: Findings) -> bool:
        has_ending = self._ending.search(string, max(found.end - 3, found.start), found.end)
        return bool(has_ending) or findings.ends_at(found.end) or findings.ends_at(found.full_end)

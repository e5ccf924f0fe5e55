"""Where a list of diagnoses begins, and of which kind it is."""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints
from medner.batch import Batch
from medner.rules.pack import RulePack

_SECTION_KINDS = pa.array(["diagnosis", "tcm_diagnosis"])
_HEADING_LINE = re.compile(r"(?P<name>[^:】\]\n]{2,24}?)(?: ?[:】\]]+|(?=\n)|(?<=[断象]) )")
_SCHOOL = re.compile(r"(?<![一-鿿])([中西]医) ?:")
_LONGEST_LABEL = 16
_LONGEST_LIST = 2000
_NEAR = 300
"""How far below 初步诊断 its part 西医诊断 may stand."""


class DiagnosisList(NamedTuple):
    start: int
    limit: int
    """The list ends here at the latest."""
    kind: str


class _Heading(NamedTuple):
    start: int
    end: int
    label: str


class ListFinder:
    """A list follows the heading of a section or column, or 诊断： in the middle of a sentence."""

    def __init__(self, rules: RulePack) -> None:
        after = (
            r"{diagnosis_words.after_heading}?"
            r"(?:(?P<colon>[为是]? ?[:】\]]+)|[为是]?(?=\(?1[、.)])|(?P<verb>[为是]))"
        )
        # A pattern that begins with one word is found far faster than a choice of words.
        self._headings = [
            rules.regex(re.escape(w) + after) for w in rules["diagnosis_words"]["heading"]
        ]
        self._kind = rules.regex(r"({diagnosis_kinds})(?:{diagnosis_words.part}|初步)*\Z")
        self._part = rules.regex(r"(?:^|(?<=\W))(?:{diagnosis_words.part})+\Z|西医\Z")
        self._excluded = rules.regex(
            r"(?:{diagnosis_words.not_the_patients}|{cues.family_before}[\d.\-年月日前于在曾被外院]*)\Z"
        )
        self._word = rules.regex(r"{diagnosis_words.heading}.*")
        self._kinds = rules["diagnosis_kinds"].name_of

    def __call__(self, batch: Batch) -> list[DiagnosisList]:
        if batch.is_tcm.all() and "诊断" not in batch.text.string:
            return []
        by_end = {heading.end: heading for heading in self._of_sections(batch)}
        by_end |= {heading.end: heading for heading in self._inline(batch.text.string)}
        if not by_end:
            return []
        headings = [by_end[end] for end in sorted(by_end)]
        starts = np.array([heading.end for heading in headings])
        documents = batch.text.document_of(starts - 1)
        following = [*(heading.start for heading in headings[1:]), len(batch.text)]
        limits = np.minimum(following, self._section_ends(batch, starts)).clip(
            max=starts + _LONGEST_LIST
        )

        lists, outer, outer_at, last_document = [], "other", 0, -1
        for heading, limit, document in zip(
            headings, limits.tolist(), documents.tolist(), strict=True
        ):
            if document != last_document or heading.start - outer_at > _NEAR:
                outer, last_document = "other", document
            kind = self._kind_of(heading.label, outer)
            if kind != "tcm":
                outer, outer_at = kind, heading.end
            if not self._excluded.search(heading.label):
                lists += _by_school(batch.text.string, DiagnosisList(heading.end, limit, kind))
        return lists

    def _kind_of(self, label: str, outer: str) -> str:
        if named := self._kind.search(label):
            return self._kinds[named[1]]
        return outer if self._part.search(label) else "other"

    def _inline(self, string: str) -> list[_Heading]:
        headings = []
        for found in chain.from_iterable(heading.finditer(string) for heading in self._headings):
            label = string[max(found.start() - _LONGEST_LABEL, 0) : found.start()]
            label = label.rpartition("\n")[2]
            named = self._kind.search(label) or self._part.search(label)
            # 外院诊断为肺炎 tells a story, but 入院诊断为肺炎 is a list.
            if not found["verb"] or (named and not label.endswith(("入院后", "临床"))):
                start = found.start() - (len(named[0]) if named else 0)
                headings.append(_Heading(start, found.end(), label))
        return headings

    def _of_sections(self, batch: Batch) -> list[_Heading]:
        """These may be spaced out, stand alone on a line, or be a column's name."""
        sections, text = batch.sections, batch.text
        if not len(sections.kind):
            return []
        rows = np.flatnonzero(pc.is_in(sections.kind, _SECTION_KINDS))
        spans = text.from_source(sections.source_spans[rows])
        names, kinds = (c.take(rows).to_pylist() for c in (sections.heading, sections.kind))
        headings = []
        for start, name, kind in zip(spans.start.tolist(), names, kinds, strict=True):
            line = _HEADING_LINE.match(text.string, start)
            if line and not name.endswith(("依据", "分析")):
                label = self._word.sub("", "".join(line["name"].split()))
                headings.append(
                    _Heading(start, line.end(), "中医" if kind != "diagnosis" else label)
                )
        return headings

    @staticmethod
    def _section_ends(batch: Batch, starts: Ints) -> Ints:
        """Where the next section or document begins."""
        text = batch.text
        bounds = np.sort(
            np.append(text.from_source(batch.sections.source_spans).start, text.documents.end)
        )
        return bounds[np.searchsorted(bounds, starts).clip(max=len(bounds) - 1)]


def _by_school(string: str, listed: DiagnosisList) -> list[DiagnosisList]:
    """A list that opens with 中医： or 西医： is two."""
    start, limit, kind = listed
    first = _SCHOOL.search(string, start, min(start + _LONGEST_LABEL, limit))
    if not first or string[start : first.start()].strip():
        return [listed]
    second = _SCHOOL.search(string, first.end(), min(start + _NEAR, limit))
    parts = [(first, second.start()), (second, limit)] if second else [(first, limit)]
    return [
        DiagnosisList(label.end(), end, "tcm" if label[1] == "中医" else kind)
        for label, end in parts
    ]

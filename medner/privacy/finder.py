"""Puts the patterns, the tagger and what is known of each patient together."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from medner.arrays import Mask
from medner.codes import NEWLINE, SPACE
from medner.entities import Entities
from medner.folding import FoldedText, fold, fold_terms
from medner.ontology.catalog import load_ontology
from medner.privacy.dates import WrittenDate, find_dates
from medner.privacy.identifiers import BLANK, NAME, ORGANISATION, PLACE, Identifier, blanked, words
from medner.privacy.numbers import number_finder
from medner.privacy.tagger import KINDS, IdentifierTagger
from medner.spans import Spans
from medner.text.lexicon import Lexicon

_REST_OF_LATIN_NAME = re.compile(r"(?<=[A-Z])[A-Z]*(?:(?:[ '-]| [DO]')[A-Z]{2,}(?![\dA-Z:])){0,2}")
_FILLED = r"[ ]?:[ ]*(?!{words.nothing}(?!\w))"
_NEXT_FIELD = r"(?=[^\w·#-]|$|性别|年龄|电话|邮编|联系|职业|民族|婚姻|[一-鿿]{2,4}:)"
_FIELDS = (
    (NAME, rf"姓 *名{_FILLED}(?!性别)([一-鿿·]{{2,12}}?){_NEXT_FIELD}"),
    (PLACE, rf"[住地]址{_FILLED}(?![一-鿿]{{2,4}}:)([一-鿿][\w#-]{{1,60}}?){_NEXT_FIELD}"),
    (NAME, r"(?:{cues.signer}|签名|(?:报告|审核|申请)医[生师]): ?([A-Z]{2,16}\d{0,6})(?=\s|$)"),
    (NAME, r"(?<![一-鿿A-Z\d])(?!{words.before_title})([一-鿿])(?={words.after_surname})"),
    (NAME, r"(?<![A-Z])(?:DR(?=\.)|MRS|PROF)\.? ?([A-Z]{2,16})"),
    (NAME, r"姓名(?:拼音)?(?:缩写|首字母)[ :]*([A-Z]{2,4})(?![A-Z])"),
    (ORGANISATION, r"[在于至到转去赴送]({words.hospitals})"),
    (ORGANISATION, r"((?:(?:中国人民)?解放军)?第?[\d〇零一二三四五六七八九]{3}[医总]院)"),
    (ORGANISATION, r"([省市县区](?:[一二三四五六七八九十]院|人医(?!院)|妇[幼保](?![保院健])))"),
)
"""What a label or a list vouches for, whatever the tagger says."""
_DOSE = r"\)? ?\(?\d+(?:\.\d+)? ?(?:M?G(?![A-Z])|克|钱|ML)"
_AFTER_THING = (
    r"\)?{words.eponymous}|(?<=氏)筛查|[一-鿿]?(?:单抗|替尼|胶浆|药片)"
    r"|(?<=[A-Z])\)? ?[Ⅰ-ⅥIV\d]+[A-C]?[型级期]"
    r"|(?<=[A-Z]) ?(?:(?![行因患的])[一-鿿]){0,4}[术瘤征](?![前后中者])"
    r"|(?<=[A-Z]) ?(?:细胞|损[伤害]|缝合|小体|结节|线)"
)
"""What follows a name that is a disease's, an operation's or a drug's."""
_REST_OF_PLACE = (
    r"(?:(?:(?![的在于到至和及与])[一-鿿]){0,2}?{cues.institution}|{cues.locality}"
    r"|(?:[A-Z]?\d{1,4}(?:-\d{1,4})?|[A-Z]|[一二三四五六七八九十东西南北]{1,2}){words.of_address}"
    r"|(?<=[号栋幢座元楼区园苑])[\d-]{3,10}(?![\d年.]|{words.units})){1,6}"
)
"""An ending, a house's number or a gate."""
_LONE_LATIN_WORD = re.compile(r"[A-Z、-]{7,}(?: [A-C]| [IV]+[A-C]?)?")
_INTRODUCES = (
    r"(?:{cues.patient}|{cues.label}|{cues.kin}|{cues.title}|{cues.signer}|M[RS]S?|BY)\W*\Z"
)
_NAMES_NOBODY = (
    r"(?:{cues.unnamed}|的)*(?:[省市县区镇乡村]级?)?(?:{cues.institution}|{cues.locality})?"
    r"|{cues.province}(?:省|市|.{0,3}自治区)?|{cues.patient}|{cues.kin}|{cues.title}|{cues.people}"
    r"|{labels}|{columns.contact}|.*{words.eponymous}"
    r"|[呈胃]?第?[\d一二三四五六七八九十]+[A-Z]{0,2}[组站][\d/]*"  # Lymph nodes
    r"|[其及与和]?[长次大二三姑姨舅叔伯祖外表堂胞]+[父母兄弟姐妹子女]"
)
_UNBLANKED = re.compile(r"[^\0\W](?:[^\0]*[^\0\W])?")


class Findings(NamedTuple):
    """Of one document."""

    text: str
    """Folded."""
    identifiers: list[Identifier]
    """In order, and disjoint. The dates are among them."""
    dates: list[WrittenDate]


class KnownTerms:
    """The identifiers that each patient is known to have, wherever they stand."""

    def __init__(self, rows: Iterable[tuple[str, str, str]] = ()) -> None:
        """Each row is a patient, a folded term without spaces, and its kind."""
        self._of_patient: dict[str, dict[str, str]] = defaultdict(dict)
        for patient, term, kind in sorted(rows):
            self._of_patient[patient].setdefault(term, kind)
        self._terms = sorted({term for terms in self._of_patient.values() for term in terms})
        self._lexicon = Lexicon(self._terms)

    def find(self, text: FoldedText, patients: Sequence[str]) -> tuple[Spans, list[str]]:
        """Also across spaces and line breaks: 张 三."""
        packed = text.without(np.isin(text.codes, (SPACE, NEWLINE)))
        spans, terms = self._lexicon.every(packed.codes)
        hits = zip(packed.document_of(spans.start).tolist(), terms.tolist(), strict=True)
        kinds = [self._of_patient.get(patients[at], {}).get(self._terms[term]) for at, term in hits]
        own = spans[np.array([kind is not None for kind in kinds], np.bool_)]
        return text.from_source(packed.to_source(own)), [kind for kind in kinds if kind]


class Finder:
    def __init__(self, tagger: IdentifierTagger) -> None:
        self.tagger = tagger
        self._ontology, self._numbers = load_ontology(), number_finder()
        rules = words()
        self._fields = [(kind, rules.regex(source)) for kind, source in _FIELDS]
        self._dose, self._thing = rules.regex(_DOSE), rules.regex(_AFTER_THING)
        self._rest_of_place = rules.regex(_REST_OF_PLACE)
        self._names_nobody = rules.regex(_NAMES_NOBODY)
        self._introduces = rules.regex(_INTRODUCES)

    def __call__(
        self,
        text: FoldedText,
        known: KnownTerms | None = None,
        patients: Sequence[str] = (),
        *,
        is_prose: bool = True,
    ) -> list[Findings]:
        """The tagger reads only prose: it takes many a word that stands alone for a name."""
        matches = self._ontology.match(text)
        terms = matches.spans
        named: list[list[Identifier]] = [[] for _ in range(len(text.documents))]
        ends = text.documents.end.tolist()
        for start, end, kind in (
            *(self._known(text, terms, known, patients) if known else ()),
            *(self._tagged(text, matches) if is_prose else ()),
        ):
            document = bisect_right(ends, start)
            first = ends[document - 1] if document else 0
            named[document].append(Identifier(start - first, end - first, kind))
        bounds = zip(text.documents.start.tolist(), text.documents.end.tolist(), named, strict=True)
        return [self._settled(text.string[start : end - 1], some) for start, end, some in bounds]

    def holds_term(self, text: str) -> bool:
        """Whether the ontology knows some word of a text."""
        return bool((self._ontology.match(fold([text])).spans.length > 1).any())

    def _known(
        self, text: FoldedText, terms: Spans, known: KnownTerms, patients: Sequence[str]
    ) -> Iterator[Identifier]:
        """A patient may be called 杜仲 and take 杜仲10g. And 12345 is not in 912345."""
        spans, kinds = known.find(text, patients)
        is_term, is_part, string = spans.within(terms), _in_longer(spans, terms), text.string
        for row, (start, end, kind) in enumerate(_listed(spans, kinds)):
            is_medical = is_part[row] or (is_term[row] and self._dose.match(string, end))
            if not (is_medical or _splits_number(string, start) or _splits_number(string, end)):
                yield Identifier(start, end, kind)

    def _tagged(self, text: FoldedText, matches: Entities) -> Iterator[Identifier]:
        """Without the 帕金森 of 帕金森病 and 当地医院, and with the ends that the tagger lost."""
        spans, kinds = self.tagger(text, matches.spans)
        # People are named after herbs, but not after complaints.
        clinical = matches.spans[matches.is_type("disease", "symptom", "procedure", "drug")]
        is_clinical = spans.within(clinical) & (spans.length > 1)
        drugs = matches.spans[matches.is_type("drug", "herb", "formula")]
        is_own = ~(is_clinical | _in_longer(spans, matches.spans) | _with_drug(text, spans, drugs))
        string = text.string
        for start, end, kind in _listed(spans[is_own], [KINDS[kind] for kind in kinds[is_own]]):
            rest = (_REST_OF_LATIN_NAME if kind == NAME else self._rest_of_place).match(string, end)
            whole = Identifier(start, rest.end() if rest else end, kind)
            if not self._is_impersonal(string, start, whole.end):
                yield whole

    def _is_impersonal(self, text: str, start: int, end: int) -> bool:
        if self._thing.match(text, end) or self._dose.match(text, end):
            return True
        if _LONE_LATIN_WORD.fullmatch(text, start, end):  # Far more often a drug or an eponym.
            return not self._introduces.search(text, max(start - 10, 0), start)
        return end - start > 1 and bool(self._names_nobody.fullmatch(text, start, end))

    def _settled(self, text: str, named: list[Identifier]) -> Findings:
        """Where two overlap, the surer one stands, and the other keeps what is left of it."""
        found = _apart(text, self._numbers.certain(text))
        dates = find_dates(blanked(text, found))
        found += [written.place for written in dates]
        found += self._numbers.serials(blanked(text, found))
        for kind, field in self._fields:
            named += [Identifier(*match.span(1), kind) for match in field.finditer(text)]
        named.sort(key=lambda identifier: identifier.start - identifier.end)
        found += _apart(blanked(text, found), named)
        return Findings(text, sorted(found), dates)


@cache
def bundled_finder() -> Finder:
    return Finder(IdentifierTagger.load())


def packed(terms: Sequence[str]) -> list[str]:
    """Terms as KnownTerms takes them."""
    return ["".join(term.split()) for term in fold_terms(terms).to_pylist()]


def _listed(spans: Spans, kinds: Sequence[str]) -> Iterator[Identifier]:
    return map(Identifier, spans.start.tolist(), spans.end.tolist(), kinds)


def _in_longer(spans: Spans, terms: Spans) -> Mask:
    with_previous, with_next = Spans(spans.start - 1, spans.end), Spans(spans.start, spans.end + 1)
    return with_previous.within(terms) | with_next.within(terms)


def _with_drug(text: FoldedText, spans: Spans, drugs: Spans) -> Mask:
    """Listed beside a drug, or in brackets after it: a brand."""
    before, after = text.codes[spans.start - 1], text.codes[spans.end]
    is_bracketed = (before == ord("(")) & (after == ord(")"))
    follows = np.isin(spans.start - 1, drugs.end) & (is_bracketed | (before == ord("、")))
    return follows | (np.isin(spans.end + 1, drugs.start) & (after == ord("、")))


def _apart(text: str, candidates: Sequence[Identifier]) -> list[Identifier]:
    """What no blank and no earlier candidate covers of each candidate."""
    free, found = list(text) if candidates else [], []
    for start, end, kind in candidates:
        whole = "".join(free[start:end])
        pieces = [(0, len(whole))] if BLANK not in whole else _pieces(whole)
        found += [Identifier(start + first, start + last, kind) for first, last in pieces]
        free[start:end] = BLANK * (end - start)
    return found


def _pieces(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _UNBLANKED.finditer(text)]


def _splits_number(text: str, at: int) -> bool:
    return at > 0 and text[at - 1 : at + 1].isdecimal()

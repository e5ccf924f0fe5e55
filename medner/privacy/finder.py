"""Puts the patterns, the tagger and what is known of each patient together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from medner.codes import NEWLINE, SPACE
from medner.folding import FoldedText, fold, fold_terms
from medner.ontology.catalog import load_ontology
from medner.privacy.dates import WrittenDate, find_dates
from medner.privacy.identifiers import BLANK, NAME, ORGANISATION, PLACE, Identifier, blanked, words
from medner.privacy.numbers import number_finder
from medner.privacy.tagger import KINDS, IdentifierTagger
from medner.spans import Spans
from medner.text.lexicon import Lexicon

_REST_OF_LATIN_NAME = re.compile(r"(?<=[A-Z])[A-Z]*(?:[ -][A-Z]{2,}(?![\dA-Z:])){0,2}")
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
        self.of_patient: dict[str, dict[str, str]] = defaultdict(dict)
        for patient, term, kind in sorted(rows):
            self.of_patient[patient].setdefault(term, kind)
        self._terms = sorted({term for terms in self.of_patient.values() for term in terms})
        self._lexicon = Lexicon(self._terms)

    def find(self, text: FoldedText, patients: Sequence[str]) -> tuple[Spans, list[str]]:
        """Also across spaces and line breaks: 张 三."""
        packed = text.without(np.isin(text.codes, (SPACE, NEWLINE)))
        spans, terms = self._lexicon.every(packed.codes)
        hits = zip(packed.document_of(spans.start).tolist(), terms.tolist(), strict=True)
        kinds = [self.of_patient.get(patients[at], {}).get(self._terms[term]) for at, term in hits]
        own = spans[np.array([kind is not None for kind in kinds], np.bool_)]
        return text.from_source(packed.to_source(own)), [kind for kind in kinds if kind]


class Finder:
    def __init__(self, tagger: IdentifierTagger) -> None:
        self.tagger = tagger
        self._ontology, self._numbers = load_ontology(), number_finder()
        rules = words()
        self._makes_a_thing = rules.regex(
            r"{words.eponymous}| ?\(?\d+(?:\.\d+)? ?(?:[MK]?G(?![A-Z])|克|钱|ML)"
        )
        self._rest_of_place = rules.regex(
            r"(?:(?![的在于到至和及与])[一-鿿]){0,2}?{cues.institution}"
        )
        self._only_words = rules.regex(
            r"(?:{cues.unnamed}|的)*(?:[省市县区镇乡村]级?)?(?:{cues.institution}|{cues.locality})?"
            r"|{cues.province}(?:省|市|.{0,3}自治区)?|{cues.patient}|{cues.kin}|{cues.title}"
            r"|{cues.people}"
        )

    def __call__(
        self,
        text: FoldedText,
        known: KnownTerms | None = None,
        patients: Sequence[str] = (),
        *,
        is_prose: bool = True,
    ) -> list[Findings]:
        """The tagger reads only prose: it takes many a word that stands alone for a name."""
        terms = self._ontology.match(text).spans
        sources = [known.find(text, patients)] if known else []
        if is_prose:
            spans, kinds = self.tagger(text, terms)
            sources.append((spans, [KINDS[kind] for kind in kinds]))
        named: list[list[Identifier]] = [[] for _ in range(len(text.documents))]
        for spans, names in sources:
            for document, identifier in self._plausible(text, spans, names, terms):
                named[document].append(identifier)
        bounds = zip(text.documents.start.tolist(), text.documents.end.tolist(), named, strict=True)
        return [self._settled(text.string[start : end - 1], some) for start, end, some in bounds]

    def holds_term(self, text: str) -> bool:
        """Whether the ontology knows some word of a text."""
        return bool((self._ontology.match(fold([text])).spans.length > 1).any())

    def _plausible(
        self, text: FoldedText, spans: Spans, kinds: Sequence[str], terms: Spans
    ) -> Iterator[tuple[int, Identifier]]:
        """Not the 帕金森 of 帕金森病, the 杜仲 of 杜仲10g, or the 12345 of 912345."""
        is_in_longer_term = Spans(spans.start - 1, spans.end).within(terms) | Spans(
            spans.start, spans.end + 1
        ).within(terms)
        documents, string = text.document_of(spans.start), text.string
        firsts = text.documents.start[documents]
        columns = (spans.start, spans.end, documents, firsts, is_in_longer_term)
        for kind, start, end, document, first, is_part in zip(
            kinds, *(column.tolist() for column in columns), strict=True
        ):
            if is_part or (kind in (NAME, PLACE) and self._makes_a_thing.match(string, end)):
                continue
            if self._only_words.fullmatch(string, start, end) and end - start > 1:
                continue
            if kind == ORGANISATION and (rest := self._rest_of_place.match(string, end)):
                end = rest.end()
            if kind == NAME and (rest := _REST_OF_LATIN_NAME.match(string, end)):
                end = rest.end()
            if kind in KINDS or not (_splits_number(string, start) or _splits_number(string, end)):
                yield document, Identifier(start - first, end - first, kind)

    def _settled(self, text: str, named: list[Identifier]) -> Findings:
        """Where two overlap, the surer one stands, and the other keeps what is left of it."""
        found = _apart(text, self._numbers.certain(text))
        dates = find_dates(rest := blanked(text, found))
        places = [written.place for written in dates]
        serials = list(self._numbers.serials(rest := blanked(rest, places)))
        named.sort(key=lambda identifier: identifier.start - identifier.end)
        found += [*places, *serials, *_apart(blanked(rest, serials), named)]
        return Findings(text, sorted(found), dates)


@cache
def bundled_finder() -> Finder:
    return Finder(IdentifierTagger.load())


def packed(terms: Sequence[str]) -> list[str]:
    """Terms as KnownTerms takes them."""
    return ["".join(term.split()) for term in fold_terms(terms).to_pylist()]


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

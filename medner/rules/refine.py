"""Settling the entities: what a dictionary adds to a model's, and which types exclude which."""

from dataclasses import replace

import numpy as np

from medner.arrays import Codes, Ints, Mask, kernel
from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Entities, Origin
from medner.entity_types import standard_type
from medner.rules.pack import RulePack
from medner.spans import Spans, first_after
from medner.text.lexicon import MISSING

_OPEN, _CLOSE = ord("("), ord(")")
_LAST_ASCII = 0x7F
_SHORTEST_ABBREVIATION = 3  # AF, MS and RA each mean several things
_SHORTEST_SURE_FINDING = 3
_AGAINST = character_class("抗防治进")  # 抗心律失常 and 预防感染 say nothing of the patient
_MEANT_FOR = character_class("药饮科性疫")  # nor do 糖尿病饮食 and 乙肝疫苗
_DIGITS = character_class("0123456789")
_ENDS_CLAUSE = character_class("。,;:\n")
_ENDS_HEADING = character_class(":】],\n ")
_SEPARATORS = character_class(": 为")
_NEVER_AT_AN_EDGE = tuple(map(ord, ' "“”,、:;。'))


def refine_bundled(batch: Batch, rules: RulePack) -> Batch:
    """Bring the bundled models' entities to the published types."""
    found = batch.entities
    found = replace(
        found, spans=Spans(*_repair(batch.text.codes, found.spans.start, found.spans.end))
    )
    found = found[found.spans.length > 0]
    entities = Entities.merge(found, _from_dictionary(batch), _sites_in_findings(batch, rules))
    dropped = _in_headings(batch, entities.spans) | _are_normal_results(batch, entities, rules)
    dropped |= _are_fragments(batch, entities.spans, rules)
    for name, declared in batch.types.entities.items():
        if declared.never_inside:
            rows = np.flatnonzero(entities.is_type(name))
            outer = entities.is_type(*batch.types.names(*declared.never_inside))
            dropped[rows] |= entities.spans[rows].overlaps(entities.spans[outer])
    return replace(batch, entities=entities[~dropped])


def add_terms(batch: Batch, terms: Entities) -> Batch:
    """Add the terms of the user's own ontologies, so that they are found without retraining.

    A term replaces entities of its type that cover only a part of it. It is left out where it is
    itself only a part of an entity, as 肺炎 is of 支气管肺炎.
    """
    if not len(terms):
        return batch
    found = batch.entities
    own_names = {standard_type(name): name for name in found.type_names}
    terms = replace(terms, type_names=tuple(own_names.get(n, n) for n in terms.type_names))
    terms = terms[~terms.spans.within(found.spans)]
    partial = np.zeros(len(found), np.bool_)
    for number, name in enumerate(found.type_names):
        rows = np.flatnonzero(found.type == number)
        partial[rows] = found.spans[rows].overlaps(terms.spans[terms.is_type(standard_type(name))])
    return batch.keep(~partial).add(terms)


def _from_dictionary(batch: Batch) -> Entities:
    """What the model passed over in a note, where the ontology's word can be trusted.

    These are treatments, tests right before a number, English terms, and findings that are long
    or a whole clause.
    """
    matches, found, codes = batch.matches, batch.entities, batch.text.codes
    in_note = ~batch.is_tcm[batch.text.document_of(matches.spans.start)]
    measured = matches.is_type("exam", "lab_test") & _before_number(codes, matches.spans)
    wanted = (matches.is_type("treatment") | measured) & (matches.spans.length > 1)
    # A finding that is a clause by itself leaves the model no context to go by.
    alone = matches.is_type("disease", "symptom") & (matches.spans.length > 1)
    alone &= _ENDS_CLAUSE[codes[matches.spans.start - 1]]
    alone &= _ENDS_CLAUSE[codes[matches.spans.end]]
    english = matches.is_type("disease", "symptom", "drug", "procedure")
    english &= matches.spans.length >= _SHORTEST_ABBREVIATION
    english &= np.maximum(codes[matches.spans.start], codes[matches.spans.end - 1]) <= _LAST_ASCII
    added = matches[(wanted | alone | english) & in_note]
    added = Entities.concat(added, _long_findings(batch, ~(alone | english) & in_note))
    added = added[~added.spans.overlaps(found.spans[~found.is_type("body_part")])]
    words = batch.words  # a match that ends inside a word is chance, as 出血 is in 查出血糖
    return added[words.end[words.containing(added.spans.end - 1)] == added.spans.end]


def _long_findings(batch: Batch, wanted: Mask) -> Entities:
    """Those that the model leaves are mostly what a report shows, which is typed symptom."""
    matches, codes = batch.matches, batch.text.codes
    is_long = matches.spans.length >= _SHORTEST_SURE_FINDING
    spans = matches.spans[wanted & is_long & matches.is_type("disease", "symptom")]
    spans = spans[~_AGAINST[codes[spans.start - 1]] & ~_MEANT_FOR[codes[spans.end]]]
    return Entities.of(spans, 0, ["symptom"], Origin.DICTIONARY)


def _sites_in_findings(batch: Batch, rules: RulePack) -> Entities:
    """The 头 of 头痛 in TCM text. Elsewhere such a character is often no part: 去心."""
    if not batch.is_tcm.any():
        return Entities.empty()
    table, found = rules["tcm_sites"], batch.entities
    findings = found.spans[found.is_type("symptom", "disease")]
    spans, word = table.lexicon.longest(batch.text.codes)
    spans = spans[table.among("parts")[word] & spans.within(findings)]
    spans = spans[batch.is_tcm[batch.text.document_of(spans.start)]]
    return Entities.of(spans, 0, ["body_part"], Origin.DICTIONARY)


def _in_headings(batch: Batch, spans: Spans) -> Mask:
    """Which spans lie in a note's heading, as 输血 does in 输血史：."""
    sections, text = batch.sections, batch.text
    if batch.is_tcm.all() or not len(sections.kind):
        return np.zeros(len(spans), np.bool_)
    start = text.from_source(sections.source_spans).start
    # A book's headings name what it treats of, and a heading of no known kind may be a test's name.
    start = start[sections.kind.is_valid().to_numpy(zero_copy_only=False)]
    start = start[~batch.is_tcm[text.document_of(start)]]
    ends = np.flatnonzero(_ENDS_HEADING.take(text.codes))
    return spans.within(Spans(start, first_after(ends, start, len(text))))


def _are_normal_results(batch: Batch, entities: Entities, rules: RulePack) -> Mask:
    listed = rules["normal_results"].lexicon.lookup(batch.text.codes, entities.spans) != MISSING
    return listed & entities.is_type("symptom", "disease")


def _are_fragments(batch: Batch, spans: Spans, rules: RulePack) -> Mask:
    """Which spans are the first character of a word that names nothing: the 胃 of 胃纳."""
    if not (found := spans.length == 1).any():
        return found
    pairs = Spans(spans.start[found], spans.end[found] + 1)
    found[found] = rules["no_entities"].lexicon.lookup(batch.text.codes, pairs) != MISSING
    return found


def _before_number(codes: Codes, spans: Spans) -> Mask:
    # Inside a longer code, as CK is in CK20, a name is not followed by its value.
    is_separated = _SEPARATORS[codes[spans.end]]
    is_word = codes[spans.end - 1] > _LAST_ASCII
    return _DIGITS[codes.take(spans.end + is_separated, mode="clip")] & (is_separated | is_word)


@kernel
def _repair(codes: Codes, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Spans without stray punctuation at their edges, and with their brackets in pairs."""
    starts, ends = starts.copy(), ends.copy()
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        unclosed = 0
        for at in range(start, end):
            unclosed += (codes[at] == _OPEN) - (codes[at] == _CLOSE)
        if unclosed > 0 and codes[end] == _CLOSE:
            end += 1
        elif unclosed < 0 and codes[start - 1] == _OPEN and codes[end - 1] != _CLOSE:
            start -= 1
        elif unclosed:
            start += codes[start] == (_OPEN if unclosed > 0 else _CLOSE)
            end -= codes[end - 1] == (_OPEN if unclosed > 0 else _CLOSE)
        while start < end and codes[start] in _NEVER_AT_AN_EDGE:
            start += 1
        while start < end and codes[end - 1] in _NEVER_AT_AN_EDGE:
            end -= 1
        starts[row], ends[row] = start, end
    return starts, ends

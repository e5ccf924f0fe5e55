"""A batch as a row of entities and cue words, and how far a cue reaches along it."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, Mask, kernel
from medner.batch import Batch
from medner.codes import NEWLINE, SPACE, character_class
from medner.folding import FoldedText
from medner.rules.pack import RulePack
from medner.rules.roles import (
    CLAUSE_ENDS,
    ENTITY,
    LIST_MARKS,
    Role,
    settle_answers,
    settle_commas,
    settle_items,
    settle_roles,
)
from medner.spans import Spans
from medner.text.lexicon import MISSING, Lexicon

DIGITS = character_class("0123456789")
_ENDS_PHRASE = character_class(',。.;!?、)"” \n0123456789')
_AFTER_ITEM = LIST_MARKS | Role.LIST_ENDS
_BLANK = 0
_OUT_OF_REACH = 1 << 20
_LONGEST_UNTAGGED_ITEM = 8
# A classical character says about as much as this many modern ones.
_CLASSICAL_DENSITY = 3


@dataclass(frozen=True, slots=True)
class Tokens:
    """Cue words and entities, in order. Entities that overlap share one token."""

    spans: Spans
    roles: Ints
    gap: Ints
    """How much other text comes before each token, in modern characters."""
    word: Ints
    """An index into the words of the cues table, or MISSING."""
    entity: Ints
    """The row of each token's first and longest entity, or MISSING."""
    type: Ints
    """That entity's type."""
    of_entity: Ints
    """The token of each of the batch's entities."""
    roles_in_use: int

    def has(self, roles: int) -> Mask:
        return self.roles & int(roles) != 0

    def following(self, cues: Mask, *, ends: int, later_ends: int = 0, reach: int) -> Ints:
        """For each token, the earlier cue that reaches it, or MISSING.

        A cue reaches up to one of `ends`, a gap wider than `reach`, or the end of its bracket.
        `later_ends` count only once it has passed an item or a comma.
        """
        return _following(self.roles, self.gap, cues, int(ends), int(later_ends), reach)

    def preceding(self, cues: Mask, *, joins: int, reach: int = 0, mixed: bool = False) -> Ints:
        """For each token, the later cue that reaches it, or MISSING.

        A cue reaches the entity before it, and on through `joins` to others of the same type,
        or of any type if the list may be `mixed`.
        """
        types = np.zeros_like(self.type) if mixed else self.type
        return _preceding(self.roles, self.gap, types, cues, int(joins), reach)


def read_tokens(batch: Batch, rules: RulePack) -> Tokens:
    lexicon, word_roles = rules.compiled(compile_cues)
    text, entities = batch.text, batch.entities
    rows = np.flatnonzero(~entities.is_type("degree", "effect"))
    start, end, word, entity, gap = _interleave(
        *_find_cues(lexicon, word_roles, text, entities.spans[rows]),
        entities.spans.start[rows],
        entities.spans.end[rows],
    )
    spans = Spans(start, end)
    is_entity = np.flatnonzero(entity != MISSING)
    entity[is_entity] = rows[entity[is_entity]]
    # An entity may be a cue as well, as 过敏 is.
    word[is_entity] = lexicon.lookup(text.codes, spans[is_entity])
    roles = word_roles[word]
    is_site = entities.is_type("body_part")[entity[is_entity]]
    roles[is_entity] |= np.where(is_site, Role.SITE.value, Role.ITEM.value)

    per_document = np.diff(np.searchsorted(start, text.documents.end), prepend=0)
    is_classical = np.repeat(batch.is_tcm, per_document)
    gap[is_classical] *= _CLASSICAL_DENSITY
    gap[np.searchsorted(start, _note_section_starts(batch, rules))] = _OUT_OF_REACH
    length, ends_phrase = end - start, _ENDS_PHRASE.take(text.codes.take(end, mode="clip"))
    settle_answers(roles, gap, length)
    settle_roles(roles, gap, length, ends_phrase, is_classical)
    group = np.full(len(roles), MISSING)
    companions, groups = rules.compiled(_compile_companions)
    group[is_entity] = groups[companions.lookup(text.codes, spans[is_entity])]
    settle_commas(roles, gap, group, is_classical)
    settle_items(roles, gap, length, is_classical)

    of_entity = np.cumsum(np.bincount(entity[is_entity], minlength=len(entities)))
    return Tokens(
        spans,
        roles,
        gap,
        word,
        entity,
        np.append(entities.type, MISSING)[entity],
        np.append(MISSING, is_entity)[of_entity],
        int(np.bitwise_or.reduce(roles)),
    )


def compile_cues(rules: RulePack) -> tuple[Lexicon, Ints]:
    """The cue words and their roles. The last role serves MISSING."""
    table = rules["cues"]
    roles = np.zeros(len(table.words), np.int64)
    for name in table.lists.keys() - {"ignored"}:
        roles[table.among(name)] |= Role[name.upper()].value
    others = dict.fromkeys(rules["routes"].words, Role.GIVING | Role.ACTIONS)
    others |= {"\n": Role.SENTENCE_ENDS, " ": Role.SPACES | Role.FILLERS}
    return Lexicon([*table.words, *others]), np.append(roles, [*others.values(), 0])


def _compile_companions(rules: RulePack) -> tuple[Lexicon, Ints]:
    table = rules["companions"]
    names = list(table.lists)
    return table.lexicon, np.array([*(names.index(table.name_of[w]) for w in table.words), MISSING])


def _find_cues(
    lexicon: Lexicon, word_roles: Ints, text: FoldedText, entities: Spans
) -> tuple[Ints, Ints, Ints]:
    codes = text.codes.copy()
    codes[entities.positions()] = _BLANK
    # The marks in 1.5 and L4、5 neither end a sentence nor number an item.
    marks = np.flatnonzero((codes == ord(".")) | (codes == ord("、")))
    codes[marks[DIGITS[codes[marks - 1]] & DIGITS[codes[marks + 1]]]] = _BLANK
    # A list goes on after a line that ends in 、, but not into the next document.
    after = marks[codes[marks] == ord("、")] + 1
    for blank in (SPACE, NEWLINE):
        is_blank = codes[after] == blank
        codes[after[is_blank]] = ord("、")
        after += is_blank
    codes[text.documents.end - 1] = NEWLINE
    spans, word = lexicon.longest(codes)
    cues = np.flatnonzero(word_roles[word])
    return spans.start[cues], spans.end[cues], word[cues]


def _note_section_starts(batch: Batch, rules: RulePack) -> Ints:
    kinds = rules["headings"].lists
    rows = [row for row, kind in enumerate(batch.sections.kind.to_pylist()) if kind in kinds]
    return np.searchsorted(batch.text.source_index, batch.sections.source_spans.start[rows])


@kernel
def _interleave(
    cue_start: Ints, cue_end: Ints, cue_word: Ints, entity_start: Ints, entity_end: Ints
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """Start, end, word, entity and gap of each token. The last cue is the closing line feed."""
    found = np.empty((5, len(cue_start) + len(entity_start)), np.int64)
    start, end, word, entity, gap = found[0], found[1], found[2], found[3], found[4]
    count = cue = row = reached = 0
    while cue < len(cue_start):
        if row < len(entity_start) and entity_start[row] < cue_start[cue]:
            start[count], end[count] = entity_start[row], entity_end[row]
            word[count], entity[count] = MISSING, row
            while row < len(entity_start) and entity_start[row] < end[count]:
                end[count] = max(end[count], entity_end[row])
                row += 1
        else:
            start[count], end[count] = cue_start[cue], cue_end[cue]
            word[count], entity[count] = cue_word[cue], MISSING
            cue += 1
        gap[count], reached = start[count] - reached, end[count]
        count += 1
    return start[:count], end[:count], word[:count], entity[:count], gap[:count]


@kernel
def _following(roles: Ints, gap: Ints, cues: Mask, ends: int, later_ends: int, reach: int) -> Ints:
    found = np.full(len(roles), MISSING, np.int64)
    for cue in np.flatnonzero(cues):
        stops, later, depth = ends, later_ends, 0
        for at in range(cue + 1, len(roles)):
            role = roles[at]
            depth += role & Role.OPENING_BRACKETS != 0
            depth -= role & Role.CLOSING_BRACKETS != 0
            if role & stops or gap[at] > reach or depth < 0:
                break
            found[at] = cue
            if cues[at]:
                break
            if role & (Role.ITEM | Role.OBJECTS | CLAUSE_ENDS):
                stops |= later
            elif role & Role.ITEM_NUMBERS:
                later &= ~Role.ITEM_NUMBERS.value  # The cue heads the numbered list.
    return found


@kernel
def _preceding(roles: Ints, gap: Ints, types: Ints, cues: Mask, joins: int, reach: int) -> Ints:
    found = np.full(len(roles), MISSING, np.int64)
    for cue in np.flatnonzero(cues):
        passes, wanted = Role.FILLERS | (joins & ~ENTITY if reach else 0), MISSING
        for at in range(cue - 1, -1, -1):
            role = roles[at]
            if gap[at + 1] > reach:
                # A list may hold an item that the tagger missed.
                is_listed = role & joins & Role.JOINERS and roles[at + 1] & _AFTER_ITEM
                if not is_listed or gap[at + 1] > _LONGEST_UNTAGGED_ITEM:
                    break
                passes = joins
            if role & ENTITY and wanted == MISSING:
                passes, wanted = joins, types[at]
            elif role & Role.ITEM:
                if types[at] != wanted or (roles[at + 1] & Role.ITEM and not passes & Role.ITEM):
                    break
            elif not role & passes:
                break
            found[at] = cue
            if cues[at]:
                break
    return found

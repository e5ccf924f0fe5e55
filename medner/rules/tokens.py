"""A batch as a row of entities and cue words, and how far a cue reaches along it."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, Mask, kernel
from medner.batch import Batch
from medner.codes import character_class
from medner.rules.cue_words import CueWords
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

_ENDS_PHRASE = character_class(',。.;!?、()】]"” \n0123456789')
_AFTER_ITEM = LIST_MARKS | Role.LIST_ENDS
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
    cue_words: CueWords
    listed: Ints
    """The tokens that are in a list with no role: few, so that such a list is quick to ask for."""
    lists_in_use: set[str]

    def has(self, cues: int | str) -> Mask:
        """Which tokens have one of some roles, or are in a named list that gives none."""
        if isinstance(cues, str):
            found = np.zeros(len(self.word), np.bool_)
            found[self.listed] = self.cue_words.among(cues)[self.word[self.listed]]
            return found
        return self.roles & int(cues) != 0

    def uses(self, cues: int | str) -> bool:
        """Whether any token may have them. Much quicker than `has`."""
        return cues in self.lists_in_use if isinstance(cues, str) else self.roles_in_use & cues != 0

    def of(self, entities: Mask) -> Mask:
        """Which tokens stand for one of some entities."""
        return np.append(entities, False)[self.entity]

    def comes_after(self, others: Mask, reach: int = 0) -> Mask:
        """Which tokens have one of `others` as the token before, with at most `reach` between."""
        return np.append(False, others[:-1]) & (self.gap <= reach)

    def comes_before(self, others: Mask, reach: int = 0) -> Mask:
        return np.append((others & (self.gap <= reach))[1:], False)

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
    cue_words = rules.compiled(CueWords)
    text, entities = batch.text, batch.entities
    rows = np.flatnonzero(~entities.is_type("degree", "effect"))
    start, end, word, entity, gap = _interleave(
        *cue_words.find(text, entities.spans[rows]),
        entities.spans.start[rows],
        entities.spans.end[rows],
    )
    spans = Spans(start, end)
    is_entity = np.flatnonzero(entity != MISSING)
    entity[is_entity] = rows[entity[is_entity]]
    # An entity may be a cue as well, as 过敏 is.
    word[is_entity] = cue_words.lexicon.lookup(text.codes, spans[is_entity])
    roles = cue_words.roles[word]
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

    # An entity belongs to the last token that began at or before its row.
    tokens_begun = np.cumsum(np.bincount(entity[is_entity], minlength=len(entities)))
    listed = np.flatnonzero(cue_words.is_listed.take(word))
    tokens = Tokens(
        spans,
        roles,
        gap,
        word,
        entity,
        type=np.append(entities.type, MISSING)[entity],
        of_entity=np.append(MISSING, is_entity)[tokens_begun],
        roles_in_use=int(np.bitwise_or.reduce(roles)) | Role.POSSIBLE_AFTER,
        cue_words=cue_words,
        listed=listed,
        lists_in_use=cue_words.lists_of(word[listed]),
    )
    _settle_spaces(tokens, batch)
    _settle_run_ons(tokens)
    return tokens


def _settle_run_ons(tokens: Tokens) -> None:
    """Reports that lost their line breaks: 肺炎可能双侧胸腔积液."""
    if not tokens.uses("closing_doubts"):
        return
    is_entity = tokens.has(ENTITY)
    is_between = tokens.comes_after(is_entity) & tokens.comes_before(is_entity, len("双侧少量"))
    rows = np.flatnonzero(tokens.has("closing_doubts") & is_between)
    tokens.roles[rows] = Role.POSSIBLE_AFTER


def _settle_spaces(tokens: Tokens, batch: Batch) -> None:
    """Where spaces part the phrases, a list goes on only by bare findings: 无发热 咳嗽 诊断肺炎."""
    if not tokens.uses(Role.SPACES):
        return
    is_after_space = np.append(False, tokens.has(Role.SPACES)[:-1])
    is_other_entity = tokens.has(Role.SITE) | tokens.of(batch.are("therapy", "ordered"))
    is_new_phrase = is_after_space & ((tokens.gap > 0) | is_other_entity)
    # 否认高血压、 糖尿病 and "no fever or new cough" have marks of their own.
    is_marked = tokens.comes_after(tokens.comes_after(tokens.has(LIST_MARKS)), _OUT_OF_REACH)
    tokens.roles[is_new_phrase & ~is_marked] |= Role.OUTSIDE_LIST.value


def _compile_companions(rules: RulePack) -> tuple[Lexicon, Ints]:
    table = rules["companions"]
    names = list(table.lists)
    groups = [names.index(table.name_of[word]) for word in table.words]
    return table.lexicon, np.array([*groups, MISSING])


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

"""A batch as a row of entities and cue words, and how far a cue reaches along it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints, Mask, kernel
from medner.batch import Batch
from medner.codes import character_class
from medner.rules.cue_words import CueWords
from medner.rules.pack import RulePack
from medner.rules.roles import CLAUSE_ENDS, ENTITY, LIST_MARKS, Role, settle
from medner.spans import Spans
from medner.text.lexicon import MISSING, Lexicon
from medner.text.note_sections import sections_of_kind

_ENDS_PHRASE = character_class(',。.;!?、()】]"” \n0123456789')
_LAST_ASCII = 0x7F
_AFTER_ITEM = LIST_MARKS | Role.LIST_ENDS
_OUT_OF_REACH = 1 << 20
_LONGEST_UNTAGGED_ITEM = 8
# A classical character says about as much as this many modern ones.
_CLASSICAL_DENSITY = 3


class Reach(NamedTuple):
    """Some tokens, and the cue that reaches each."""

    tokens: Ints
    cues: Ints


@dataclass(frozen=True, slots=True)
class Tokens:
    """Cue words and entities, in order. Entities that overlap share one token.

    The last token is a line feed, so every other has a token before it and one after it.
    `cues` are some roles, or the name of a list in cues.toml that gives none.
    """

    spans: Spans
    roles: Ints
    gap: Ints
    """How much other text comes before each token, in modern characters."""
    word: Ints
    """An index into `cue_words`, or MISSING."""
    entity: Ints
    """The row of each token's first and longest entity, or MISSING."""
    type: Ints
    """That entity's type."""
    of_entity: Ints
    """The token of each of the batch's entities."""
    listed: Ints
    """The tokens that are in a list with no role: few, so that such a list is quick to ask for."""
    cue_words: CueWords

    def has(self, roles: int) -> Mask:
        return self.roles & int(roles) != 0

    def where(self, cues: int | str) -> Ints:
        if isinstance(cues, str):
            return self.listed[self.are(self.listed, cues)]
        return _with_roles(self.roles, int(cues))

    def are(self, at: Ints, cues: int | str) -> Mask:
        """Which of the tokens `at` are such cues."""
        if isinstance(cues, str):
            return self.cue_words.among(cues).take(self.word.take(at))
        return self.roles[at] & int(cues) != 0

    def stand_for(self, at: Ints, entities: Mask) -> Mask:
        row = self.entity[at]
        return entities[row] & (row != MISSING)

    def come_after(self, at: Ints, cues: int | str, reach: int = 0) -> Mask:
        """Which of the tokens `at` follow such a cue, with at most `reach` between."""
        return self.are(at - 1, cues) & (self.gap[at] <= reach)

    def come_before(self, at: Ints, cues: int | str, reach: int = 0) -> Mask:
        return self.are(at + 1, cues) & (self.gap[at + 1] <= reach)

    def following(self, cues: Ints, *, ends: int, later_ends: int = 0, reach: int) -> Reach:
        """The tokens after each cue, up to one of `ends`, a gap wider than `reach`, or the end of
        its bracket. `later_ends` count only once the cue has passed an item or a comma."""
        return Reach(*_following(self.roles, self.gap, cues, int(ends), int(later_ends), reach))

    def preceding(self, cues: Ints, *, joins: int, reach: int = 0, mixed: bool = False) -> Reach:
        """The entity before each cue, and on through `joins` the others of its type, or of any
        type if the list may be `mixed`."""
        return Reach(*_preceding(self.roles, self.gap, self.type, cues, int(joins), reach, mixed))

    def entities_in(self, reach: Reach, wanted: Mask) -> tuple[Ints, Ints]:
        """The rows of the `wanted` entities in the tokens reached, and their cues' words."""
        return _entities_in(*reach, self.entity, self.of_entity, self.word, wanted)


def read_tokens(batch: Batch, rules: RulePack) -> Tokens:
    cue_words, text, entities = rules.compiled(CueWords), batch.text, batch.entities
    is_token = ~entities.is_type("degree", "effect")
    cues, cue_word = cue_words.find(text, entities.spans[is_token])
    start, end, roles, gap, word, entity, types, of_entity, listed = _interleave(
        (cues.start, cues.end, cue_word),
        (entities.spans.start, entities.spans.end, entities.type),
        np.where(entities.is_type("body_part"), Role.SITE.value, is_token * Role.ITEM.value),
        cue_words.lexicon.lookup(text.codes, entities.spans),  # 过敏 is an entity and a cue.
        cue_words.roles,
        cue_words.is_listed,
    )
    per_document = start.searchsorted(text.documents.end) - start.searchsorted(text.documents.start)
    is_classical = batch.is_tcm.repeat(per_document)
    if batch.is_tcm.any():
        gap *= np.where(is_classical, _CLASSICAL_DENSITY, 1)
    if len(batch.sections.kind):
        gap[start.searchsorted(_note_section_starts(batch, rules))] = _OUT_OF_REACH
    companions, groups = rules.compiled(_compile_companions)
    group = groups[np.append(companions.lookup(text.codes, entities.spans), MISSING)].take(entity)
    ends_phrase = _ENDS_PHRASE.take(text.codes.take(end, mode="clip"))
    settle(roles, gap, end - start, group, ends_phrase, is_classical)
    spans = Spans(start, end)
    tokens = Tokens(spans, roles, gap, word, entity, types, of_entity, listed, cue_words)
    _settle_spaces(tokens, batch)
    _settle_run_ons(tokens)
    return tokens


def _settle_run_ons(tokens: Tokens) -> None:
    """Reports that lost their line breaks: 肺炎可能双侧胸腔积液."""
    if len(doubts := tokens.where("closing_doubts")):
        runs_on = tokens.come_before(doubts, ENTITY, len("双侧少量"))
        tokens.roles[doubts[runs_on & tokens.come_after(doubts, ENTITY)]] = Role.POSSIBLE_AFTER


def _settle_spaces(tokens: Tokens, batch: Batch) -> None:
    """Where spaces part the phrases, a list goes on only by bare findings: 无发热 咳嗽 诊断肺炎."""
    if not len(spaces := tokens.where(Role.SPACES)):
        return
    # The words that a space ends were something to deny, though nobody tagged them: 无侧弯 扁平足.
    ends_words = batch.text.codes[tokens.spans.start[spaces] - 1] > _LAST_ASCII
    tokens.roles[spaces[ends_words & (tokens.gap[spaces] > 0)]] |= Role.OBJECTS.value
    # 否认高血压、 糖尿病 and "no fever or new cough" have marks of their own.
    after = spaces[~tokens.come_after(spaces, LIST_MARKS)] + 1
    is_other = tokens.stand_for(after, batch.are("therapy", "ordered", "body_part"))
    tokens.roles[after[is_other | (tokens.gap[after] > 0)]] |= Role.OUTSIDE_LIST.value


def _compile_companions(rules: RulePack) -> tuple[Lexicon, Ints]:
    table = rules["companions"]
    names = list(table.lists)
    groups = [names.index(table.name_of[word]) for word in table.words]
    return table.lexicon, np.array([*groups, MISSING])


def _note_section_starts(batch: Batch, rules: RulePack) -> Ints:
    rows = sections_of_kind(batch, [*rules["headings"].lists])[:-1]
    return batch.text.source_index.searchsorted(batch.sections.source_spans.start[rows])


@kernel
def _interleave(
    cues: tuple[Ints, Ints, Ints],
    entities: tuple[Ints, Ints, Ints],
    entity_role: Ints,
    entity_word: Ints,
    word_roles: Ints,
    is_listed: Mask,
) -> tuple[Ints, ...]:
    """The arrays of `Tokens`. An entity with no role joins the entity before it."""
    (cue_start, cue_end, cue_word), (entity_start, entity_end, entity_type) = cues, entities
    found = np.empty((8, len(cue_start) + len(entity_start)), np.int64)
    start, end, roles, gap, word, entity, types, listed = found
    of_entity = np.empty(len(entity_start), np.int64)
    n = listed_count = cue = row = reached = 0
    last_entity = MISSING
    while cue < len(cue_start):
        if row < len(entity_start) and entity_start[row] < cue_start[cue]:
            is_new = entity_role[row] != 0 and entity_start[row] >= reached
            if is_new:
                start[n], end[n], word[n] = entity_start[row], entity_end[row], entity_word[row]
                roles[n] = entity_role[row] | word_roles[word[n]]
                entity[n], types[n], last_entity = row, entity_type[row], n
            elif entity_role[row]:
                reached = end[n - 1] = max(reached, entity_end[row])
            of_entity[row] = last_entity
            row += 1
        else:
            start[n], end[n], word[n] = cue_start[cue], cue_end[cue], cue_word[cue]
            roles[n], entity[n], types[n] = word_roles[word[n]], MISSING, MISSING
            is_new = roles[n] != 0 or is_listed[word[n]]
            cue += 1
        if is_new:
            gap[n], reached, listed[listed_count] = start[n] - reached, end[n], n
            listed_count += is_listed[word[n]]
            n += 1
    columns = start[:n], end[:n], roles[:n], gap[:n], word[:n], entity[:n], types[:n]
    return columns + (of_entity, listed[:listed_count])  # noqa: RUF005 - numba can't unpack here


@kernel
def _with_roles(roles: Ints, wanted: int) -> Ints:
    found, count = np.empty(len(roles), np.int64), 0
    for at in range(len(roles)):
        found[count] = at
        count += roles[at] & wanted != 0
    return found[:count]


@kernel
def _following(
    roles: Ints, gap: Ints, cues: Ints, ends: int, later_ends: int, reach: int
) -> tuple[Ints, Ints]:
    tokens, their_cues, count = np.empty_like(roles), np.empty_like(roles), 0
    for number, cue in enumerate(cues):
        stops, later, depth = ends, later_ends, 0
        for at in range(cue + 1, cues[number + 1] + 1 if number + 1 < len(cues) else len(roles)):
            role = roles[at]
            depth += role & Role.OPENING_BRACKETS != 0
            depth -= role & Role.CLOSING_BRACKETS != 0
            if role & stops or gap[at] > reach or depth < 0:
                break
            tokens[count], their_cues[count] = at, cue
            count += 1
            if role & (Role.ITEM | Role.OBJECTS | CLAUSE_ENDS):
                stops |= later
            elif role & Role.ITEM_NUMBERS:
                later &= ~Role.ITEM_NUMBERS.value  # The cue heads the numbered list.
    return tokens[:count], their_cues[:count]


@kernel
def _preceding(
    roles: Ints, gap: Ints, types: Ints, cues: Ints, joins: int, reach: int, mixed: bool
) -> tuple[Ints, Ints]:
    tokens, their_cues, count = np.empty_like(roles), np.empty_like(roles), 0
    for number, cue in enumerate(cues):
        passes, wanted = Role.FILLERS | (joins & ~ENTITY if reach else 0), MISSING
        for at in range(cue - 1, cues[number - 1] - 1 if number else -1, -1):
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
                is_unmarked = roles[at + 1] & Role.ITEM and not passes & Role.ITEM
                if is_unmarked or not (mixed or types[at] == wanted):
                    break
            elif not role & passes:
                break
            tokens[count], their_cues[count] = at, cue
            count += 1
    return tokens[:count], their_cues[:count]


@kernel
def _entities_in(
    tokens: Ints, cues: Ints, entity: Ints, of_entity: Ints, word: Ints, wanted: Mask
) -> tuple[Ints, Ints]:
    rows, words, count = np.empty_like(of_entity), np.empty_like(of_entity), 0
    for number, token in enumerate(tokens):
        row = entity[token]
        while MISSING < row < len(of_entity) and of_entity[row] == token:
            if wanted[row]:
                rows[count], words[count] = row, word[cues[number]]
                count += 1
            row += 1
    return rows[:count], words[:count]

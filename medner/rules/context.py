"""Assertion, subject and temporality: whether a note says so, of whom, and of when."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations, Entities
from medner.rules.pack import RulePack
from medner.rules.roles import CLAUSE_ENDS, ENTITY, LIST_MARKS, Role
from medner.rules.tokens import Tokens
from medner.text.lexicon import MISSING

_TESTS_ORDERED = ("lab_test", "imaging")
_TESTS = ("exam", *_TESTS_ORDERED)
THERAPIES = ("drug", "procedure", "treatment", "formula", "herb", "acupoint")
QUALIFIERS = ("body_part", "degree", "effect")

_LIST = ENTITY | LIST_MARKS
_STATEMENT_ENDS = CLAUSE_ENDS | Role.CONTRASTS


@dataclass(frozen=True, kw_only=True)
class Scope:
    """One way for an entity to get a label. The reach of cues is explained in `Tokens`."""

    label: str
    before: int = 0
    """The role of the cues that stand before their entities."""
    ends: int = _STATEMENT_ENDS
    later_ends: int = 0
    reach: int = 10
    after: int = 0
    """The role of the cues that stand after their entities."""
    joins: int = _LIST
    reach_back: int = 0
    sections: tuple[str, ...] = ()
    """The kinds of section that give the label without a cue."""
    only: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    """Types. A label that medner doesn't know counts as a finding's."""


_DENIAL_ENDS = _STATEMENT_ENDS | Role.DENIAL_ENDS | Role.ITEM_NUMBERS
_NEW_STATEMENT = Role.STATEMENTS | Role.ACTIONS

# In each of these, the first scope that holds an entity labels it.
ASSERTION = (
    Scope(
        label="absent",
        before=Role.DENIED_BEFORE,
        ends=_DENIAL_ENDS,
        later_ends=_NEW_STATEMENT | Role.OUTSIDE_LIST | Role.POSSIBLE_BEFORE,
        after=Role.DENIED_AFTER,
        never=("imaging",),
    ),
    Scope(
        label="absent",
        before=Role.DENIED_NEXT,
        ends=~(ENTITY | Role.CONJUNCTIONS | Role.OUTSIDE_LIST),
        later_ends=Role.OUTSIDE_LIST,
        reach=0,
    ),
    Scope(
        label="absent",
        before=Role.WITHHELD_BEFORE,
        ends=_DENIAL_ENDS,
        later_ends=_NEW_STATEMENT | Role.AFTERWARDS,
        after=Role.WITHHELD_AFTER,
        only=THERAPIES + _TESTS,
    ),
    Scope(
        label="conditional",
        after=Role.ALLERGY_AFTER,
        reach_back=4,
        sections=("allergies",),
        only=THERAPIES,
    ),
    Scope(
        label="conditional",
        before=Role.CONDITIONAL_BEFORE,
        ends=_STATEMENT_ENDS & ~Role.CLASSICAL_COMMA,
        later_ends=Role.ACTIONS,
        after=Role.CONDITIONAL_AFTER,
        sections=("risks",),
        never=THERAPIES + _TESTS_ORDERED,
    ),
    Scope(label="conditional", before=Role.AS_NEEDED, only=THERAPIES + _TESTS),
    Scope(
        label="possible",
        before=Role.POSSIBLE_BEFORE,
        later_ends=Role.ACTIONS | Role.OUTSIDE_LIST | Role.ITEM_NUMBERS,
        after=Role.POSSIBLE_AFTER,
        joins=Role.CONJUNCTIONS,
        sections=("differential_diagnosis",),
    ),
    Scope(label="possible", before=Role.PLANNED_BEFORE, only=THERAPIES + _TESTS),
)
SUBJECT = (
    Scope(
        label="family",
        before=Role.FAMILY_BEFORE,
        ends=Role.SENTENCE_ENDS | Role.PATIENT | Role.FAMILY_ENDS | Role.ITEM_NUMBERS,
        after=Role.FAMILY_AFTER,
    ),
    Scope(label="patient", before=Role.PATIENT, ends=Role.SENTENCE_ENDS | Role.DENIED_BEFORE),
    Scope(label="family", sections=("family_history",), never=_TESTS),
)
_NOW = Role.SENTENCE_ENDS | Role.CURRENT | Role.ITEM_NUMBERS
TEMPORALITY = (
    Scope(
        label="past",
        before=Role.PAST_BEFORE,
        ends=_NOW | CLAUSE_ENDS,
        after=Role.PAST_AFTER,
        reach_back=4,
    ),
    # A drug further on in a history is most often still taken: 既往高血压，口服硝苯地平.
    Scope(
        label="past",
        before=Role.PAST_BEFORE,
        ends=_NOW,
        later_ends=Role.FAMILY_ENDS | Role.PATIENT,
        reach=20,
        never=("drug",),
    ),
    Scope(label="past", before=Role.EARLIER, ends=_NOW, reach=20, never=("symptom", "exam")),
    Scope(
        label="past",
        before=Role.STOPPED_BEFORE,
        later_ends=_NEW_STATEMENT | Role.AFTERWARDS,
        reach=2,
        after=Role.STOPPED_AFTER,
        only=THERAPIES,
    ),
    Scope(label="current", before=Role.CURRENT, ends=Role.SENTENCE_ENDS | Role.EARLIER),
    Scope(label="past", sections=("past_history", "family_history"), never=("drug",)),
    Scope(label="past", sections=("medication_history",)),
)
_COLUMNS = (
    ("assertion", "present", ASSERTION),
    ("subject", "patient", SUBJECT),
    ("temporality", "current", TEMPORALITY),
)


def find_context(batch: Batch, tokens: Tokens, rules: RulePack, *, owner: Ints) -> Annotations:
    """The three columns, and the cue behind each label that is not the default.

    `owner` is the entity whose labels each entity takes: itself, or the finding that it qualifies.
    """
    reader = _Reader(batch, tokens)
    cue_names = pa.concat_arrays([rules.compiled(_cue_names), batch.sections.heading])
    first_heading = len(cue_names) - len(batch.sections.heading)
    unlabelled = batch.entities.is_type(*QUALIFIERS)[owner]
    columns, attributes = {}, {}
    for column, default, scopes in _COLUMNS:
        label = np.full(len(owner), len(scopes))
        cue = np.full(len(owner), MISSING)
        for number, scope in reversed([*enumerate(scopes)]):
            for rows, names in reader.held_by(scope, first_heading):
                label[rows], cue[rows] = number, MISSING if scope.label == default else names
        labels = pa.array([*(scope.label for scope in scopes), default], pa.string())
        columns[column] = labels.take(pa.array(label[owner], mask=unlabelled))
        if (cue != MISSING).any():
            cue = cue[owner]
            attributes[f"{column}_cue"] = cue_names.take(pa.array(cue, mask=unlabelled | (cue < 0)))
    return Annotations(columns, attributes)


def _cue_names(rules: RulePack) -> pa.Array:
    return pa.array(rules["cues"].words, pa.string())


class _Reader:
    def __init__(self, batch: Batch, tokens: Tokens) -> None:
        self._entities: Entities = batch.entities
        self._tokens = tokens
        self._kinds = batch.sections.kind.to_pylist()
        self._section = batch.section_of(batch.entities.spans.start)

    def held_by(self, scope: Scope, first_heading: int) -> list[tuple[Ints, Ints]]:
        """Rows of entities with their cues, as words or headings. Stronger claims come later."""
        tokens, claims = self._tokens, []
        if any(kind in self._kinds for kind in scope.sections):
            chosen = np.array([*(kind in scope.sections for kind in self._kinds), False])
            rows = self._allowed(scope, chosen[self._section])
            claims.append((rows, first_heading + self._section[rows]))
        for cue_of_token in self._reaches(scope):
            cue = cue_of_token[tokens.of_entity]
            rows = self._allowed(scope, cue != MISSING)
            rows = rows[~self._is_beside_the_point(scope, rows, cue[rows])]
            claims.append((rows, tokens.word[cue[rows]]))
        return claims

    def _reaches(self, scope: Scope) -> list[Ints]:
        tokens, reaches = self._tokens, []
        if tokens.roles_in_use & scope.after:
            cues = tokens.has(scope.after)
            reaches.append(tokens.preceding(cues, joins=scope.joins, reach=scope.reach_back))
        if tokens.roles_in_use & scope.before:
            cues = tokens.has(scope.before)
            reaches.append(
                tokens.following(
                    cues, ends=scope.ends, later_ends=scope.later_ends, reach=scope.reach
                )
            )
        return reaches

    def _allowed(self, scope: Scope, held: Mask) -> Ints:
        if scope.only:
            held &= self._entities.is_type(*scope.only)
        if scope.never:
            held &= ~self._entities.is_type(*scope.never)
        return np.flatnonzero(held)

    def _is_beside_the_point(self, scope: Scope, rows: Ints, cue: Ints) -> Mask:
        """无化疗禁忌 doesn't deny the chemotherapy, and 发热待查 doesn't doubt the fever."""
        tokens = self._tokens
        if scope.label == "absent":
            after = tokens.of_entity[rows] + 1
            return (tokens.roles[after] & Role.OTHER_TOPICS.value != 0) & (tokens.gap[after] == 0)
        if scope.label == "possible":
            is_symptom = self._entities.is_type("symptom")[rows]
            return is_symptom & (tokens.roles[cue] & Role.CERTAIN_FOR_SYMPTOMS.value != 0)
        return np.zeros(len(rows), np.bool_)

"""Assertion, subject and temporality: whether a note says so, of whom, and of when."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.pack import RulePack
from medner.rules.roles import Role
from medner.rules.scopes import ASSERTION, SUBJECT, TEMPORALITY, Scope
from medner.rules.tokens import Tokens
from medner.text.lexicon import MISSING

_COLUMNS = (
    ("assertion", "present", ASSERTION),
    ("subject", "patient", SUBJECT),
    ("temporality", "current", TEMPORALITY),
)


def find_context(batch: Batch, tokens: Tokens, rules: RulePack, *, owner: Ints) -> Annotations:
    """The three columns, and the cue behind each label that is not the default.

    `owner` is the entity whose labels each entity takes: itself, or the finding that it qualifies.
    """
    claims = _Claims(batch, tokens, rules)
    unlabelled = batch.are("qualifier")[owner]
    columns, attributes = {}, {}
    for column, default, scopes in _COLUMNS:
        label = np.full(len(owner), len(scopes))
        cue = np.full(len(owner), MISSING)
        for number, scope in reversed([*enumerate(scopes)]):
            for rows, cues in claims.of(scope):
                label[rows], cue[rows] = number, MISSING if scope.label == default else cues
        labels = pa.array([*(scope.label for scope in scopes), default], pa.string())
        columns[column] = labels.take(pa.array(label[owner], mask=unlabelled))
        no_cue = unlabelled | (cue[owner] == MISSING)
        if not no_cue.all():
            attributes[f"{column}_cue"] = claims.cue_names.take(pa.array(cue[owner], mask=no_cue))
    return Annotations(columns, attributes)


class _Claims:
    """The entities that each scope holds."""

    def __init__(self, batch: Batch, tokens: Tokens, rules: RulePack) -> None:
        self._batch = batch
        self._tokens = tokens
        self._kinds = batch.sections.kind.to_pylist()
        self._section = batch.section_of(batch.entities.spans.start)
        words = rules.compiled(_cue_words)
        self._first_heading = len(words)
        self.cue_names = pa.concat_arrays([words, batch.sections.heading])

    def of(self, scope: Scope) -> Iterator[tuple[Ints, Ints]]:
        """Rows of entities, and their cues in `cue_names`. Stronger claims come later."""
        tokens = self._tokens
        if any(kind in self._kinds for kind in scope.sections):
            chosen = np.array([*(kind in scope.sections for kind in self._kinds), False])
            rows = self._allowed(scope, chosen[self._section])
            yield rows, self._first_heading + self._section[rows]
        if tokens.roles_in_use & scope.after:
            cues = tokens.has(scope.after)
            reached = tokens.preceding(
                cues, joins=scope.joins, reach=scope.reach_back, mixed=scope.mixed
            )
            yield self._reached(scope, reached)
        if tokens.roles_in_use & scope.before:
            cues = tokens.has(scope.before)
            reached = tokens.following(
                cues, ends=scope.ends, later_ends=scope.later_ends, reach=scope.reach
            )
            yield self._reached(scope, reached)

    def _reached(self, scope: Scope, cue_of_token: Ints) -> tuple[Ints, Ints]:
        tokens = self._tokens
        cue = cue_of_token[tokens.of_entity]
        held = cue != MISSING
        if scope.label == "absent":  # 无化疗禁忌 doesn't deny the chemotherapy.
            after = tokens.of_entity + 1
            held &= ~tokens.has(Role.OTHER_TOPICS)[after] | (tokens.gap[after] > 0)
        elif scope.label == "possible":  # 发热待查 doesn't doubt the fever.
            held &= ~(tokens.has(Role.CERTAIN_FOR_SYMPTOMS)[cue] & self._batch.are("symptom"))
        rows = self._allowed(scope, held)
        return rows, tokens.word[cue[rows]]

    def _allowed(self, scope: Scope, held: Mask) -> Ints:
        if scope.only:
            held &= self._batch.are(*scope.only)
        if scope.never:
            held &= ~self._batch.are(*scope.never)
        return np.flatnonzero(held)


def _cue_words(rules: RulePack) -> pa.Array:
    return pa.array(rules["cues"].words, pa.string())

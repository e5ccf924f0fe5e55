"""Assertion, subject and temporality: whether a note says so, of whom, and of when."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.dates.events import Events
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


def find_context(
    batch: Batch, tokens: Tokens, rules: RulePack, *, owner: Ints, events: Events | None
) -> Annotations:
    """The three columns, the cue behind each label that is not the default, and the dates.

    `owner` is the entity whose labels each entity takes: itself, or the finding that it qualifies.
    """
    claims = _Claims(batch, tokens, rules, events)
    unlabelled = batch.are("qualifier")[owner]
    columns, attributes, status = {}, {}, pa.nulls(len(owner), pa.string())
    for column, default, scopes in _COLUMNS:
        winner, cue = claims.settle(scopes, default)
        labels = pa.array([*(scope.label for scope in scopes), default], pa.string())
        columns[column] = labels.take(pa.array(winner[owner], mask=unlabelled))
        no_cue = unlabelled | (cue[owner] == MISSING)
        if not no_cue.all():
            attributes[f"{column}_cue"] = claims.cue_names.take(pa.array(cue[owner], mask=no_cue))
        statuses = pa.array([*(scope.status for scope in scopes), None], pa.string())
        status = pc.coalesce(status, statuses.take(winner))
    is_therapy = batch.are("therapy") & ~batch.are("traditional")
    if is_therapy.any():
        attributes["status"] = pc.if_else(is_therapy, status.fill_null("given"), None)
    found = Annotations(columns, attributes)
    return found | events.annotations if events else found


class _Claims:
    """The entities that each scope holds."""

    def __init__(
        self, batch: Batch, tokens: Tokens, rules: RulePack, events: Events | None
    ) -> None:
        self._batch = batch
        self._tokens = tokens
        self._events = events
        self._kinds = batch.sections.kind.to_pylist()
        self._section = batch.section_of(batch.entities.spans.start)
        words = rules.compiled(_cue_words)
        self._first_heading = len(words)
        self._first_time = len(words) + len(self._kinds)
        times = [events.annotations.attributes["date_cue"]] if events else []
        self.cue_names = pa.concat_arrays([words, batch.sections.heading, *times])

    def settle(self, scopes: Sequence[Scope], default: str) -> tuple[Ints, Ints]:
        """For each entity, the first scope that holds it, or their number; and its cue."""
        winner = np.full(len(self._section), len(scopes))
        cue = np.full(len(self._section), MISSING)
        for number, scope in reversed([*enumerate(scopes)]):
            for rows, cues in self._of(scope):
                winner[rows], cue[rows] = number, MISSING if scope.label == default else cues
        return winner, cue

    def _of(self, scope: Scope) -> Iterator[tuple[Ints, Ints]]:
        """Rows of entities, and their cues in `cue_names`. Stronger claims come later."""
        tokens = self._tokens
        if any(kind in self._kinds for kind in scope.sections):
            chosen = np.array([*(kind in scope.sections for kind in self._kinds), False])
            rows = self._allowed(scope, chosen[self._section])
            yield rows, self._first_heading + self._section[rows]
        if scope.dated and self._events:
            rows = self._allowed(scope, getattr(self._events, scope.dated))
            yield rows, self._first_time + rows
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
            held = held & self._batch.are(*scope.only)
        if scope.never:
            held = held & ~self._batch.are(*scope.never)
        return np.flatnonzero(held)


def _cue_words(rules: RulePack) -> pa.Array:
    return pa.array(rules["cues"].words, pa.string())

"""Assertion, subject and temporality: whether a note says so, of whom, and of when."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.cue_words import CueWords
from medner.rules.dates.events import Events
from medner.rules.pack import RulePack
from medner.rules.roles import CLAUSE_ENDS, Role
from medner.rules.scopes import ASSERTION, STATUS, SUBJECT, TEMPORALITY, Cues, Scope, View
from medner.rules.tokens import Tokens
from medner.rules.views import over_items
from medner.spans import last_before
from medner.text.lexicon import MISSING

_COLUMNS = (
    ("assertion", "present", ASSERTION),
    ("subject", "patient", SUBJECT),
    ("temporality", "current", TEMPORALITY),
)
_LONGEST_LEAD = 16
_LONGEST_ITEM = 40

_Claim = tuple[Ints, Ints]
"""Rows of entities, and their cues in `cue_names`."""


def find_context(
    batch: Batch, tokens: Tokens, rules: RulePack, *, owner: Ints, events: Events | None
) -> Annotations:
    """The three columns, the cue behind each label that is not the default, and the dates.

    `owner` is the entity whose labels each entity takes: itself, or the finding that it qualifies.
    """
    claims = _Claims(batch, tokens, rules, events)
    unlabelled = batch.are("qualifier")[owner]
    columns, attributes = {}, {}
    for column, default, scopes in _COLUMNS:
        winner, cue = claims.settle(scopes, default)
        labels = _labels((*(scope.label for scope in scopes), default))
        columns[column] = labels.take(pa.array(winner[owner], mask=unlabelled))
        no_cue = unlabelled | (cue[owner] == MISSING)
        if not no_cue.all():
            attributes[f"{column}_cue"] = claims.cue_names.take(pa.array(cue[owner], mask=no_cue))
    has_status = batch.are("therapy") & ~batch.are("traditional")
    if has_status.any():
        winner, _ = claims.settle([scope for _, scopes in STATUS for scope in scopes], "given")
        statuses = _labels((*(status for status, scopes in STATUS for _ in scopes), "given"))
        attributes["status"] = statuses.take(pa.array(winner, mask=~has_status))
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
        self._kinds_in_use = set(self._kinds)
        self._claims: dict[Scope, list[_Claim]] = {}
        self._masks: dict[tuple[str, ...], Mask] = {}
        self._views: dict[View | None, Tokens] = {None: tokens}
        words = rules.compiled(_cue_names)
        self._first_heading = len(words)
        self._first_time = len(words) + len(self._kinds)
        times = [events.annotations.attributes["date_cue"]] if events else []
        self.cue_names = pa.concat_arrays([words, batch.sections.heading, *times])

    def settle(self, scopes: Sequence[Scope], default: str) -> tuple[Ints, Ints]:
        """For each entity, the first scope that holds it, or their number; and its cue."""
        winner = np.full(len(self._section), len(scopes))
        cue = np.full(len(self._section), MISSING)
        for number, scope in reversed([*enumerate(scopes)]):
            if scope not in self._claims:
                self._claims[scope] = [*self._of(scope)]
            for rows, cues in self._claims[scope]:
                winner[rows], cue[rows] = number, MISSING if scope.label == default else cues
        return winner, cue

    def _of(self, scope: Scope) -> Iterator[_Claim]:
        """Stronger claims come later."""
        if not self._may_hold(scope) or (scope.only and not self._types(scope.only).any()):
            return
        if not self._kinds_in_use.isdisjoint(scope.sections):
            rows = self._allowed(scope, self._in_sections(scope))
            yield rows, self._first_heading + self._section[rows]
        if scope.dated and self._events:
            rows = self._allowed(scope, getattr(self._events, scope.dated))
            yield rows, self._first_time + rows
        if (cues := self._cues(scope.after)) is not None:
            reached = self._seen_by(scope.view).preceding(
                cues, joins=scope.joins, reach=scope.reach_back, mixed=scope.mixed
            )
            yield self._reached(scope, reached)
        if (cues := self._cues(scope.before)) is not None:
            if scope.heads_lists and (listed := self._listed_under(cues)) is not None:
                yield self._reached(scope, listed)
            reached = self._seen_by(scope.view).following(
                cues, ends=scope.ends, later_ends=scope.later_ends, reach=scope.reach
            )
            yield self._reached(scope, reached)

    def _may_hold(self, scope: Scope) -> bool:
        """Most scopes have nothing to go by in a short text."""
        for cues in (scope.before, scope.after):
            if callable(cues) or self._tokens.uses(cues):
                return True
        return bool(scope.dated) or not self._kinds_in_use.isdisjoint(scope.sections)

    def _cues(self, cues: Cues) -> Mask | None:
        """None if the batch has none."""
        if callable(cues):
            return cues(self._tokens, self._batch)
        return self._tokens.has(cues) if cues and self._tokens.uses(cues) else None

    def _seen_by(self, view: View | None) -> Tokens:
        if view and view not in self._views:
            self._views[view] = replace(self._tokens, roles=view(self._tokens, self._batch))
        return self._views[view]

    def _types(self, kinds: tuple[str, ...]) -> Mask:
        if kinds not in self._masks:
            self._masks[kinds] = self._batch.are(*kinds)
        return self._masks[kinds]

    def _listed_under(self, cues: Mask) -> Ints | None:
        """For each token, the cue that heads its list: 可能出现以下情况：1.出血；2.感染."""
        tokens = self._tokens
        if not tokens.uses(Role.COLONS):
            return None
        lead = tokens.following(cues, ends=CLAUSE_ENDS | Role.ITEM, reach=_LONGEST_LEAD)
        colons = tokens.has(Role.COLONS) & (lead != MISSING)
        if not colons.any():
            return None
        # A list has its own numbers only if the first follows the colon. Others are the note's.
        colon = self._seen_by(over_items).following(
            colons,
            ends=Role.SENTENCE_ENDS,
            later_ends=Role.ITEM_NUMBERS,
            reach=_LONGEST_ITEM,
        )
        return np.where(colon == MISSING, MISSING, lead[colon])

    def _in_sections(self, scope: Scope) -> Mask:
        is_chosen = np.array([*(kind in scope.sections for kind in self._kinds), False])
        held = is_chosen[self._section]
        if (ends := self._cues(scope.section_ends)) is not None:
            batch, rows = self._batch, np.flatnonzero(held)
            opened = batch.text.from_source(batch.sections.source_spans).start[self._section[rows]]
            last_end = last_before(self._tokens.spans.start[ends], batch.entities.spans.start[rows])
            held[rows] = last_end < opened
        return held

    def _reached(self, scope: Scope, cue_of_token: Ints) -> _Claim:
        tokens = self._tokens
        rows = self._allowed(scope, cue_of_token[tokens.of_entity] != MISSING)
        own = tokens.of_entity[rows]
        cue = tokens.word[cue_of_token[own]]
        is_held = np.ones(len(rows), np.bool_)
        if scope.unless_before:
            is_named = tokens.cue_words.among(scope.unless_before)[tokens.word[own + 1]]
            is_held &= ~is_named | (tokens.gap[own + 1] > 0)
        if scope.label == "possible" and tokens.uses("certain_for_symptoms"):
            # 发热待查 doesn't doubt the fever.
            is_about_cause = tokens.cue_words.among("certain_for_symptoms")[cue]
            is_held &= ~(is_about_cause & self._types(("symptom",))[rows])
        return rows[is_held], cue[is_held]

    def _allowed(self, scope: Scope, held: Mask) -> Ints:
        if scope.only:
            held = held & self._types(scope.only)
        if scope.never:
            held = held & ~self._types(scope.never)
        return np.flatnonzero(held)


@cache
def _labels(names: tuple[str, ...]) -> pa.Array:
    return pa.array(names, pa.string())


def _cue_names(rules: RulePack) -> pa.Array:
    return pa.array(rules.compiled(CueWords).words, pa.string())

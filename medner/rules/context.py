"""Assertion, subject and temporality: whether a note says so, of whom, and of when."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.columns import take
from medner.rules.cue_words import CueWords
from medner.rules.dates.events import Events
from medner.rules.pack import RulePack
from medner.rules.roles import CLAUSE_ENDS, Role
from medner.rules.scopes import ASSERTION, STATUS, SUBJECT, TEMPORALITY, Scope, View
from medner.rules.tokens import Reach, Tokens
from medner.rules.views import over_items
from medner.spans import last_before
from medner.text.lexicon import MISSING
from medner.text.note_sections import sections_of_kind

_COLUMNS = (
    ("assertion", "present", ASSERTION),
    ("subject", "patient", SUBJECT),
    ("temporality", "current", TEMPORALITY),
)
_STATUS_SCOPES = tuple(scope for _, scopes in STATUS for scope in scopes)
_STATUSES = (*(status for status, scopes in STATUS for _ in scopes), "given")
_LONGEST_LEAD = 16
_LONGEST_ITEM = 40

_Claim = tuple[Ints, Ints]
"""Rows of entities, and their cues in `cue_names`."""


def find_context(
    batch: Batch, tokens: Tokens, rules: RulePack, *, owner: Ints, events: Events | None
) -> Annotations:
    """The three columns, the cue behind each label that is not the default, and the status.

    `owner` is the entity whose labels each entity takes: itself, or the finding that it qualifies.
    """
    claims = _Claims(batch, tokens, rules, events)
    unlabelled = batch.are("qualifier")[owner].nonzero()
    columns, attributes = {}, {}
    for column, default, scopes in _COLUMNS:
        winner, cue = (values[owner] for values in claims.settle(scopes, default))
        winner[unlabelled] = cue[unlabelled] = MISSING
        columns[column] = take(_labels(scopes, default), winner)
        if cue.max() != MISSING:
            attributes[f"{column}_cue"] = take(claims.cue_names, cue)
    has_status = batch.are("therapy") & ~batch.are("traditional")
    if has_status.any():
        winner, _ = claims.settle(_STATUS_SCOPES, "given")
        attributes["status"] = take(_strings(_STATUSES), np.where(has_status, winner, MISSING))
    return Annotations(columns, attributes)


class _Claims:
    """The entities that each scope holds."""

    def __init__(
        self, batch: Batch, tokens: Tokens, rules: RulePack, events: Events | None
    ) -> None:
        self._batch = batch
        self._tokens = tokens
        self._events = events
        self._words = rules.compiled(_cue_names)
        self._roles_in_use = int(np.bitwise_or.reduce(tokens.roles))
        self._lists_in_use = tokens.cue_words.lists_of(tokens.word[tokens.listed])
        self._kinds_in_use = set(batch.sections.kind.to_pylist())
        self._claims: dict[Scope, list[_Claim]] = {}
        self._views: dict[View | None, Tokens] = {None: tokens}
        self._masks: dict[object, Mask] = {}

    @cached_property
    def cue_names(self) -> pa.Array:
        """The cue words, then the headings, then the times."""
        times = [self._events.words] if self._events else []
        return pa.concat_arrays([self._words, self._batch.sections.heading, *times])

    def settle(self, scopes: Sequence[Scope], default: str) -> tuple[Ints, Ints]:
        """For each entity, the first scope that holds it, or their number; and its cue."""
        count = len(self._tokens.of_entity)
        winner, cue = np.full(count, len(scopes)), np.full(count, MISSING)
        for number in reversed(range(len(scopes))):
            scope = scopes[number]
            # Most scopes have nothing to go by in a short text.
            if not (scope.roles & self._roles_in_use or self._has_other_grounds(scope)):
                continue
            if scope not in self._claims:
                self._claims[scope] = [*self._of(scope)]
            for rows, cues in self._claims[scope]:
                winner[rows], cue[rows] = number, MISSING if scope.label == default else cues
        return winner, cue

    def _has_other_grounds(self, scope: Scope) -> bool:
        return (
            scope.before in self._lists_in_use
            or scope.after in self._lists_in_use
            or not self._kinds_in_use.isdisjoint(scope.sections)
            or bool(scope.dated and self._events and scope.dated in self._events.are)
        )

    def _of(self, scope: Scope) -> Iterator[_Claim]:
        """Stronger claims come later."""
        allowed = self._allowed(scope)
        if not allowed.any():
            return
        if not self._kinds_in_use.isdisjoint(scope.sections):
            rows = self._in_sections(scope, allowed)
            yield rows, len(self._words) + self._section[rows]
        if self._events and scope.dated in self._events.are:
            (rows,) = (self._events.are[scope.dated] & allowed).nonzero()
            yield rows, len(self._words) + len(self._batch.sections.kind) + self._events.time[rows]
        for reach in self._reaches(scope):
            rows, cues = self._tokens.entities_in(reach, allowed)
            if scope.unless_before:
                is_held = ~self._tokens.come_before(
                    self._tokens.of_entity[rows], scope.unless_before
                )
                rows, cues = rows[is_held], cues[is_held]
            yield rows, cues

    def _reaches(self, scope: Scope) -> Iterator[Reach]:
        if scope.after and len(cues := self._cues(scope, scope.after)):
            yield self._seen_by(scope.view).preceding(
                cues, joins=scope.joins, reach=scope.reach_back, mixed=scope.mixed
            )
        if scope.before and len(cues := self._cues(scope, scope.before)):
            if scope.heads_lists and (listed := self._listed_under(cues)):
                yield listed
            yield self._seen_by(scope.view).following(
                cues, ends=scope.ends, later_ends=scope.later_ends, reach=scope.reach
            )

    def _cues(self, scope: Scope, words: int | str) -> Ints:
        cues = self._tokens.where(words)
        return cues[scope.when(self._tokens, cues, self._batch)] if scope.when else cues

    def _seen_by(self, view: View | None) -> Tokens:
        if view and view not in self._views:
            self._views[view] = replace(self._tokens, roles=view(self._tokens, self._batch))
        return self._views[view]

    def _allowed(self, scope: Scope) -> Mask:
        key, are = (scope.only, scope.never), self._batch.are
        if key not in self._masks:
            self._masks[key] = are(*scope.only) if scope.only else ~are(*scope.never)
        return self._masks[key]

    def _listed_under(self, cues: Ints) -> Reach | None:
        """The items of the lists that cues head: 可能出现以下情况：1.出血；2.感染."""
        lead = self._tokens.following(cues, ends=CLAUSE_ENDS | Role.ITEM, reach=_LONGEST_LEAD)
        is_colon = self._tokens.are(lead.tokens, Role.COLONS)
        if not is_colon.any():
            return None
        colons, heads = lead.tokens[is_colon], lead.cues[is_colon]
        # A list has its own numbers only if the first follows the colon. Others are the note's.
        items = self._seen_by(over_items).following(
            colons, ends=Role.SENTENCE_ENDS, later_ends=Role.ITEM_NUMBERS, reach=_LONGEST_ITEM
        )
        return Reach(items.tokens, heads[colons.searchsorted(items.cues)])

    @cached_property
    def _section(self) -> Ints:
        return self._batch.section_of(self._batch.entities.spans.start)

    def _in_sections(self, scope: Scope, allowed: Mask) -> Ints:
        batch = self._batch
        (rows,) = (sections_of_kind(batch, scope.sections)[self._section] & allowed).nonzero()
        if not scope.section_ends:
            return rows
        ends = self._tokens.spans.start[scope.section_ends(self._tokens, batch)]
        opened = batch.text.from_source(batch.sections.source_spans[self._section[rows]]).start
        return rows[last_before(ends, batch.entities.spans.start[rows]) < opened]


@cache
def _labels(scopes: tuple[Scope, ...], default: str) -> pa.Array:
    return _strings((*(scope.label for scope in scopes), default))


@cache
def _strings(names: tuple[str, ...]) -> pa.Array:
    return pa.array(names, pa.string())


def _cue_names(rules: RulePack) -> pa.Array:
    return pa.array(rules.compiled(CueWords).words, pa.string())

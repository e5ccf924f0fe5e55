"""Assertion, subject and temporality: whether a note says so, of whom, and of when."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.allergies import are_allergens
from medner.rules.columns import take
from medner.rules.cue_words import CueWords
from medner.rules.dates.events import Events
from medner.rules.pack import RulePack
from medner.rules.roles import CLAUSE_ENDS, Role
from medner.rules.scope import ALLERGENS, Scope, View
from medner.rules.scopes import ASSERTION, STATUS, SUBJECT, TEMPORALITY
from medner.rules.tokens import Reach, Tokens
from medner.rules.views import over_items
from medner.spans import last_before
from medner.text.lexicon import MISSING
from medner.text.note_sections import sections_of_kind

_COLUMNS = {
    "assertion": (ASSERTION, "present"),
    "subject": (SUBJECT, "patient"),
    "temporality": (TEMPORALITY, "current"),
}
_LABELS = (
    *("present", "absent", "possible", "conditional", "patient", "family", "current", "past"),
    *(status for status, _ in STATUS),
)
_LONGEST_LEAD = 16
_LONGEST_ITEM = 40

_Claim = tuple[Ints, Ints]
"""Rows of entities, and their cues in `names`."""


def find_context(
    batch: Batch, tokens: Tokens, rules: RulePack, *, owner: Ints, events: Events | None
) -> Annotations:
    """The three columns, the cue behind each label that is not the default, and the status.

    `owner` is the entity whose labels each entity takes: itself, or the finding that it qualifies.
    """
    claims = _Claims(batch, tokens, rules, events)
    unlabelled = batch.are("qualifier").take(owner).nonzero()
    found = {}
    for column, (scopes, default) in _COLUMNS.items():
        label, cue = claims.settle([(s.label, s) for s in claims.in_use(scopes)], default)
        label, cue = label.take(owner), cue.take(owner)
        label[unlabelled] = cue[unlabelled] = MISSING
        found[column] = label
        if (cue != MISSING).any():
            found[f"{column}_cue"] = cue
    has_status = batch.are("therapy") & ~batch.are("traditional")
    if has_status.any():
        statuses = [(status, s) for status, scopes in STATUS for s in claims.in_use(scopes)]
        found["status"] = np.where(has_status, claims.settle(statuses, "given")[0], MISSING)
    # One call to Arrow for all, since on a short text each costs more than the rules do.
    spelled, count = take(claims.names(), np.concatenate([*found.values()])), len(owner)
    arrays = {name: spelled.slice(n * count, count) for n, name in enumerate(found)}
    return Annotations({column: arrays.pop(column) for column in _COLUMNS}, arrays)


class _Claims:
    """The entities that each scope holds."""

    def __init__(
        self, batch: Batch, tokens: Tokens, rules: RulePack, events: Events | None
    ) -> None:
        self._batch = batch
        self._tokens = tokens
        self._words = rules.compiled(_compile_names)
        self._events = events
        self._allergens = are_allergens(batch)
        self._roles_in_use = int(np.bitwise_or.reduce(tokens.roles))
        self._names_in_use = {
            *tokens.cue_words.lists_of(tokens.word[tokens.listed]),
            *(batch.sections.kind.unique().to_pylist() if len(batch.sections.kind) else ()),
            *(events.are if events else ()),
            *(() if self._allergens is None else (ALLERGENS,)),
        }
        self._claims: dict[Scope, list[_Claim]] = {}
        self._views: dict[View | None, Tokens] = {None: tokens}
        self._masks: dict[object, Mask] = {}

    def names(self) -> pa.Array:
        """The cue words, the labels, the headings and the times."""
        times = [self._events.words] if self._events else []
        return pa.concat_arrays([self._words, self._batch.sections.heading, *times])

    def in_use(self, scopes: Sequence[Scope]) -> list[Scope]:
        """Most scopes have nothing to go by in a short text."""
        roles, names = self._roles_in_use, self._names_in_use
        return [
            scope for scope in scopes if scope.roles & roles or not names.isdisjoint(scope.names)
        ]

    def settle(self, scopes: Sequence[tuple[str, Scope]], default: str) -> tuple[Ints, Ints]:
        """For each entity, the label of the first scope that holds it, and its cue, in `names`."""
        count, first_label = len(self._tokens.of_entity), len(self._tokens.cue_words.words)
        labels, cues = np.full(count, first_label + _LABELS.index(default)), np.full(count, MISSING)
        for label, scope in reversed(scopes):
            if scope not in self._claims:
                self._claims[scope] = [*self._of(scope)]
            for rows, cue in self._claims[scope]:
                labels[rows] = first_label + _LABELS.index(label)
                cues[rows] = MISSING if label == default else cue
        return labels, cues

    def _of(self, scope: Scope) -> Iterator[_Claim]:
        """Stronger claims come later."""
        if not self._names_in_use.isdisjoint(scope.sections):
            rows = self._in_sections(scope)
            yield rows, len(self._words) + self._section[rows]
        if self._events and scope.dated in self._events.are:
            (rows,) = (self._events.are[scope.dated] & self._allowed(scope)).nonzero()
            yield rows, len(self._words) + len(self._batch.sections.kind) + self._events.time[rows]
        if scope.holds_allergens and self._allergens is not None:
            (rows,) = (self._allergens & self._allowed(scope)).nonzero()
            yield rows, np.full(len(rows), MISSING)
        tokens = self._tokens
        for reach in self._reaches(scope):
            rows, cues = tokens.entities_in(reach, self._allowed(scope))
            if scope.unless_before in self._names_in_use:
                is_held = ~tokens.come_before(tokens.of_entity[rows], scope.unless_before)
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
        return (
            cues[scope.when(self._tokens, cues, self._batch)] if scope.when and len(cues) else cues
        )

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

    def _in_sections(self, scope: Scope) -> Ints:
        batch, allowed = self._batch, self._allowed(scope)
        (rows,) = (sections_of_kind(batch, scope.sections).take(self._section) & allowed).nonzero()
        if not scope.section_ends:
            return rows
        ends = self._tokens.spans.start[scope.section_ends(self._tokens, batch)]
        opened = batch.text.from_source(batch.sections.source_spans[self._section[rows]]).start
        return rows[last_before(ends, batch.entities.spans.start[rows]) < opened]


def _compile_names(rules: RulePack) -> pa.Array:
    return pa.array([*rules.compiled(CueWords).words, *_LABELS], pa.string())

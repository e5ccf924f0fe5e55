"""Which cues and sections give which label, and what ends their reach."""

from dataclasses import dataclass
from typing import Literal

from medner.rules.roles import CLAUSE_ENDS, ENTITY, LIST_MARKS, Role

_LIST = ENTITY | LIST_MARKS | Role.LIST_ENDS
_STATEMENT_ENDS = CLAUSE_ENDS | Role.CONTRASTS


@dataclass(frozen=True, kw_only=True)
class Scope:
    """One way for an entity to get a label. The reach of cues is explained in `Tokens`."""

    label: str
    status: str | None = None
    """What the label means for a therapy. Without one, it was given."""
    before: int = 0
    """The role of the cues that stand before their entities."""
    ends: int = _STATEMENT_ENDS
    later_ends: int = 0
    reach: int = 10
    after: int = 0
    """The role of the cues that stand after their entities."""
    joins: int = _LIST
    reach_back: int = 0
    mixed: bool = False
    """Whether the list before a cue may mix types, as 出血、肺栓塞等风险 does."""
    sections: tuple[str, ...] = ()
    """The kinds of section that give the label without a cue."""
    dated: Literal["long_ago", "ahead"] | None = None
    """The time of the events that get the label without a cue."""
    only: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    """Types or traits. A label that medner doesn't know counts as a finding's."""


_DENIAL_ENDS = _STATEMENT_ENDS | Role.DENIAL_ENDS | Role.ITEM_NUMBERS
_NEW_STATEMENT = Role.STATEMENTS | Role.ACTIONS

# In each of these, the first scope that holds an entity labels it.
ASSERTION = (
    Scope(label="present", after=Role.AFFIRMED_AFTER, joins=0, never=("therapy",)),
    Scope(
        label="absent",
        status="withheld",
        before=Role.DENIED_BEFORE,
        ends=_DENIAL_ENDS,
        later_ends=_NEW_STATEMENT | Role.OUTSIDE_LIST | Role.POSSIBLE_BEFORE,
        after=Role.DENIED_AFTER,
        never=("imaging",),
    ),
    Scope(
        label="absent",
        status="withheld",
        before=Role.DENIED_NEXT,
        ends=~(ENTITY | Role.CONJUNCTIONS | Role.OUTSIDE_LIST),
        later_ends=Role.OUTSIDE_LIST,
        reach=0,
    ),
    Scope(
        label="absent",
        status="withheld",
        before=Role.WITHHELD_BEFORE,
        ends=_DENIAL_ENDS,
        later_ends=_NEW_STATEMENT | Role.AFTERWARDS,
        after=Role.WITHHELD_AFTER,
        only=("therapy", "test"),
    ),
    Scope(
        label="absent",
        before=Role.REMOVED_BEFORE,
        ends=~(Role.ITEM | LIST_MARKS | Role.SPACES | Role.OUTSIDE_LIST),
        reach=0,
        only=("herb",),
    ),
    Scope(
        label="conditional",
        status="allergy",
        after=Role.ALLERGY_AFTER,
        reach_back=4,
        sections=("allergies",),
        only=("therapy",),
    ),
    Scope(
        label="conditional",
        before=Role.CONDITIONAL_BEFORE,
        ends=_STATEMENT_ENDS & ~Role.CLASSICAL_COMMA,
        later_ends=Role.ACTIONS,
        after=Role.CONDITIONAL_AFTER,
        mixed=True,
        sections=("risks",),
        never=("therapy", "ordered"),
    ),
    Scope(label="conditional", status="planned", before=Role.AS_NEEDED, only=("therapy", "test")),
    Scope(
        label="possible",
        before=Role.POSSIBLE_BEFORE,
        later_ends=Role.ACTIONS | Role.OUTSIDE_LIST | Role.ITEM_NUMBERS,
        after=Role.POSSIBLE_AFTER,
        joins=_LIST & ~Role.ITEM,
        mixed=True,
        sections=("differential_diagnosis",),
    ),
    Scope(label="possible", after=Role.POSSIBLE_LAST, joins=Role.CONJUNCTIONS),
    Scope(
        label="possible",
        status="planned",
        before=Role.PLANNED_BEFORE,
        dated="ahead",
        only=("therapy", "test"),
    ),
)
SUBJECT = (
    Scope(
        label="family",
        before=Role.FAMILY_BEFORE,
        ends=Role.SENTENCE_ENDS | Role.PATIENT | Role.FAMILY_ENDS | Role.ITEM_NUMBERS,
        later_ends=Role.PATIENT_AGAIN,
        after=Role.FAMILY_AFTER,
    ),
    Scope(label="patient", before=Role.PATIENT, ends=Role.SENTENCE_ENDS | Role.DENIED_BEFORE),
    Scope(label="family", sections=("family_history",), never=("test",)),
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
        status="stopped",
        before=Role.STOPPED_BEFORE,
        later_ends=_NEW_STATEMENT | Role.AFTERWARDS,
        reach=2,
        after=Role.STOPPED_AFTER,
        only=("therapy",),
    ),
    Scope(label="past", dated="long_ago", never=("symptom", "exam")),
    Scope(label="current", before=Role.CURRENT, ends=Role.SENTENCE_ENDS | Role.EARLIER),
    Scope(label="past", sections=("past_history", "family_history"), never=("drug",)),
    Scope(label="past", sections=("medication_history",)),
)

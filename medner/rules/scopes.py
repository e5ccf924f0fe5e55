"""Which cues and sections give which label, and what ends their reach."""

from dataclasses import replace

from medner.rules import views
from medner.rules.denials import means_none
from medner.rules.roles import CLAUSE_ENDS, ENTITY, LIST_MARKS, Role
from medner.rules.scope import LIST, STATEMENT_ENDS, Scope

_DENIAL_ENDS = STATEMENT_ENDS | Role.DENIAL_ENDS | Role.ITEM_NUMBERS
_NEW_STATEMENT = Role.STATEMENTS | Role.ACTIONS
_NOW = Role.SENTENCE_ENDS | Role.CURRENT | Role.ITEM_NUMBERS
_ANYTHING = ~0
_ORDERS = ("therapy", "test")
_MODERN_THERAPIES = ("drug", "procedure", "treatment")
_NO_FINDINGS = ("therapy", "ordered")

_DENIED = (
    Scope(
        label="absent",
        before=Role.DENIED_BEFORE,
        ends=_DENIAL_ENDS,
        later_ends=_NEW_STATEMENT | Role.OUTSIDE_LIST | Role.POSSIBLE_BEFORE,
        after=Role.DENIED_AFTER,
        never=("imaging",),
        unless_before="other_topics",
    ),
    Scope(
        label="absent",
        before="denied_next",
        ends=~(ENTITY | Role.CONJUNCTIONS | Role.OUTSIDE_LIST),
        later_ends=Role.OUTSIDE_LIST,
        reach=0,
        unless_before="other_topics",
    ),
    Scope(label="absent", before="denied_one", later_ends=_ANYTHING, reach=2, never=_NO_FINDINGS),
    Scope(label="absent", after="resolved_after", when=views.resolves, never=_NO_FINDINGS),
    Scope(label="absent", after="zero_after", when=means_none, only=("symptom", "disease")),
)
_WITHHELD = (
    Scope(
        label="absent",
        before=Role.WITHHELD_BEFORE,
        ends=_DENIAL_ENDS,
        later_ends=_NEW_STATEMENT | Role.AFTERWARDS | Role.OUTSIDE_LIST,
        after=Role.WITHHELD_AFTER,
        only=_ORDERS,
        unless_before="other_topics",
    ),
    Scope(
        label="absent",
        after="cancelled_after",
        reach_back=12,
        view=views.over_remarks,
        only=_MODERN_THERAPIES,
    ),
    Scope(
        label="absent",
        after="refused_later",
        when=views.refuses_offer,
        reach_back=12,
        view=views.over_clauses,
        only=(*_MODERN_THERAPIES, "ordered"),
    ),
    Scope(
        label="absent",
        before="removed_before",
        ends=~(Role.ITEM | LIST_MARKS | Role.OUTSIDE_LIST),
        reach=0,
        only=("herb",),
    ),
)
_ALLERGEN = Scope(
    label="conditional",
    before="allergy_before",
    ends=STATEMENT_ENDS | Role.GIVING,
    after="allergy_after",
    joins=LIST | Role.FILLERS,
    reach_back=4,
    sections=("allergies",),
    section_ends=views.after_a_field,
    holds_allergens=True,
    only=("drug", "remedy"),
)
_TESTED = Scope(
    label="conditional",
    before="susceptibility_before",
    ends=Role.SENTENCE_ENDS | Role.GIVING | Role.ACTIONS,
    reach=24,
    after="susceptibility_after",
    joins=LIST | Role.FILLERS,
    reach_back=4,
    sections=("susceptibility",),
    section_ends=views.after_a_report,
    only=("drug",),
)
_WARNED = (
    Scope(
        label="conditional",
        before=Role.CONDITIONAL_BEFORE,
        ends=STATEMENT_ENDS & ~Role.CLASSICAL_COMMA,
        later_ends=Role.ACTIONS,
        heads_lists=True,
        after="conditional_after",
        mixed=True,
        view=views.over_consequences,
        sections=("risks",),
        never=_NO_FINDINGS,
    ),
    Scope(
        label="conditional",
        before="conditional_next",
        ends=~(LIST | Role.SPACES | Role.FILLERS),
        later_ends=Role.OUTSIDE_LIST,
        reach=0,
        never=_NO_FINDINGS,
        unless_before="relieved",
    ),
    Scope(
        label="conditional",
        before="informing",
        ends=Role.SENTENCE_ENDS | Role.CONTRASTS | Role.CURRENT | Role.COLONS,
        later_ends=Role.GIVING | Role.PATIENT | Role.ITEM_NUMBERS | Role.PAST_AFTER,
        reach=16,
        sections=("education",),
        never=_NO_FINDINGS,
        unless_before="diagnosis_itself",
    ),
    Scope(
        label="conditional",
        before="arising",
        when=views.is_in_advice,
        later_ends=Role.ACTIONS,
        never=_NO_FINDINGS,
    ),
    Scope(label="conditional", after="upon", when=views.is_in_advice, never=_NO_FINDINGS),
    Scope(label="conditional", before="believing", reach=20, never=_NO_FINDINGS),
)
_GOES_ON = Scope(
    label="present",
    before="continuing",
    ends=STATEMENT_ENDS | Role.ITEM_NUMBERS,
    later_ends=Role.ACTIONS | Role.AS_NEEDED | Role.OUTSIDE_LIST,
    only=("drug",),
)
_LAST_DRUG = Scope(label="past", reach_back=30, view=views.over_clauses, only=("drug",))
_STOPPED = (
    Scope(
        label="past",
        before=Role.STOPPED_BEFORE,
        ends=STATEMENT_ENDS | Role.AFTERWARDS | Role.ITEM_NUMBERS,
        later_ends=_NEW_STATEMENT | Role.CURRENT | Role.OUTSIDE_LIST,
        reach=8,
        only=("therapy",),
    ),
    Scope(
        label="past",
        after=Role.STOPPED_AFTER,
        reach_back=30,
        view=views.over_remarks,
        only=("therapy",),
    ),
    replace(_LAST_DRUG, after="stopped_later", when=views.is_not_warned_of),
    replace(_LAST_DRUG, after="replacing", when=views.replaces),
)
_PLANNED = (
    Scope(label="conditional", before=Role.AS_NEEDED, only=_ORDERS),
    Scope(label="conditional", before="upon", when=views.is_in_advice, only=_MODERN_THERAPIES),
    Scope(
        label="conditional",
        before="supposing",
        ends=Role.SENTENCE_ENDS | Role.ITEM_NUMBERS,
        reach=20,
        only=_MODERN_THERAPIES,
    ),
    Scope(
        label="possible",
        before="planned_before",
        ends=STATEMENT_ENDS | Role.STOPPED_BEFORE,
        reach=24,
        heads_lists=True,
        after="planned_after",
        dated="ahead",
        only=(*_MODERN_THERAPIES, "ordered"),
        unless_before="done_after",
    ),
    Scope(
        label="possible",
        before="weighing",
        later_ends=~LIST,
        reach=2,
        only=_MODERN_THERAPIES,
        unless_before="done_after",
    ),
    Scope(label="possible", before="planned_before", only=("remedy",)),
    Scope(label="possible", sections=("discharge_instructions",), only=("procedure", "ordered")),
    Scope(label="possible", sections=("differential_diagnosis", "risks"), only=("therapy",)),
)

# In each of these, the first scope that holds an entity labels it.
ASSERTION = (
    Scope(label="present", after=Role.AFFIRMED_AFTER, joins=0, never=("therapy",)),
    Scope(label="present", after="ticked_after", joins=0, never=("therapy",)),
    Scope(label="possible", before="excluding", when=views.is_asked_for, never=_NO_FINDINGS),
    *_DENIED,
    *_WITHHELD,
    _ALLERGEN,
    _TESTED,
    *_WARNED,
    _GOES_ON,
    *_PLANNED,
    Scope(
        label="possible",
        before=Role.POSSIBLE_BEFORE,
        later_ends=Role.ACTIONS | Role.OUTSIDE_LIST | Role.ITEM_NUMBERS | Role.POSSIBLE_AFTER,
        after=Role.POSSIBLE_AFTER,
        joins=LIST & ~Role.ITEM,
        mixed=True,
        sections=("differential_diagnosis",),
        never=_MODERN_THERAPIES,
    ),
    Scope(label="present", after="doubted_cause", joins=Role.CONJUNCTIONS, only=("symptom",)),
    Scope(label="possible", after=Role.POSSIBLE_LAST, joins=Role.CONJUNCTIONS),
    Scope(label="possible", after="unknown_after", joins=0, only=("finding",)),
    Scope(label="possible", after="unknown_history", joins=0),
)
SUBJECT = (
    Scope(
        label="family",
        before=Role.FAMILY_BEFORE,
        ends=Role.SENTENCE_ENDS | Role.PATIENT | Role.FAMILY_ENDS | Role.ITEM_NUMBERS,
        later_ends=Role.PATIENT_AGAIN | Role.OUTSIDE_LIST,
        after="family_after",
        when=views.is_not_the_patient,
    ),
    Scope(label="patient", before=Role.PATIENT, ends=Role.SENTENCE_ENDS | Role.DENIED_BEFORE),
    Scope(
        label="family", sections=("family_history",), section_ends=views.new_fields, never=("test",)
    ),
)
TEMPORALITY = (
    Scope(
        label="past",
        before="past_before",
        ends=_NOW | CLAUSE_ENDS,
        after=Role.PAST_AFTER,
        reach_back=4,
    ),
    Scope(label="past", after="over_after"),
    # A drug further on in a history is most often still taken: 既往高血压，口服硝苯地平.
    Scope(
        label="past",
        before="past_before",
        ends=_NOW,
        later_ends=Role.FAMILY_ENDS | Role.PATIENT,
        reach=20,
        never=("drug",),
    ),
    *_STOPPED,
    Scope(label="current", before="ongoing", only=("drug",)),
    Scope(label="past", before=Role.EARLIER, ends=_NOW, reach=20, never=("symptom", "exam")),
    Scope(label="past", dated="long_ago", never=("symptom", "exam")),
    Scope(label="current", before=Role.CURRENT, ends=Role.SENTENCE_ENDS | Role.EARLIER),
    Scope(label="past", sections=("past_history", "family_history"), never=("drug",)),
    Scope(label="past", sections=("medication_history",)),
)
STATUS = (
    ("allergy", (_ALLERGEN,)),
    ("tested", (_TESTED,)),
    ("withheld", (*_DENIED, *_WITHHELD)),
    ("stopped", _STOPPED),
    ("given", (_GOES_ON,)),
    ("planned", _PLANNED),
)
"""What became of a therapy. One that no scope holds was given."""

"""A row of the table in scopes.py."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.roles import CLAUSE_ENDS, ENTITY, LIST_MARKS, Role
from medner.rules.tokens import Tokens

View: TypeAlias = Callable[[Tokens, Batch], Ints]

LIST = ENTITY | LIST_MARKS | Role.LIST_ENDS
STATEMENT_ENDS = CLAUSE_ENDS | Role.CONTRASTS
ALLERGENS = "allergens"


@dataclass(frozen=True, kw_only=True, eq=False)
class Scope:
    """One way for an entity to get a label. The reach of cues is explained in `Tokens`."""

    label: str
    before: int | str = 0
    """The cues that stand before their entities: some roles, or a list in cues.toml."""
    ends: int = STATEMENT_ENDS
    later_ends: int = 0
    reach: int = 10
    heads_lists: bool = False
    """Whether a colon after such a cue passes it on to every item of a list."""
    after: int | str = 0
    """The cues that stand after their entities."""
    joins: int = LIST
    reach_back: int = 0
    mixed: bool = False
    """Whether the list before a cue may mix types, as 出血、肺栓塞等风险 does."""
    view: View | None = None
    when: Callable[[Tokens, Ints, Batch], Mask] | None = None
    """Which of those words are cues where they stand."""
    sections: tuple[str, ...] = ()
    """The kinds of section that give the label without a cue."""
    section_ends: Callable[[Tokens, Batch], Ints] | None = None
    """What shows that the writer has left such a section without a new heading."""
    dated: Literal["long_ago", "ahead", ""] = ""
    """The time of the events that get the label without a cue."""
    holds_allergens: bool = False
    """Whether the names in a statement of allergy get the label without a cue."""
    only: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    """Types or traits. A label that medner doesn't know counts as a finding's."""
    unless_before: str = ""
    """The list of words that take the cue for themselves: 无化疗禁忌 denies no chemotherapy."""

    @cached_property
    def roles(self) -> int:
        before, after = (0 if isinstance(cues, str) else cues for cues in (self.before, self.after))
        return before | after

    @cached_property
    def names(self) -> frozenset[str]:
        """Of the lists, kinds of section and times that it goes by."""
        allergens = self.holds_allergens and ALLERGENS
        grounds = (self.before, self.after, self.dated, allergens, *self.sections)
        return frozenset(ground for ground in grounds if isinstance(ground, str))

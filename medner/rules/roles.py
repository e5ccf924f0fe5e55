"""What a token can be to the rules, one bit a role, and how its neighbours change that."""

from enum import IntEnum, auto

from medner.arrays import Ints, Mask, kernel
from medner.text.lexicon import MISSING

_BITS = 63


class Role(IntEnum):
    """The lists of cues.toml that end a reach, or that the kernels here change; then the roles
    that no list gives. Any other list needs no bit: `Tokens.where` takes its name."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        if count >= _BITS:
            raise OverflowError(f"There is no bit left for Role.{name}. Use its list by name.")
        return 1 << count

    DENIED_BEFORE = auto()
    DENIED_AFTER = auto()
    AFFIRMED_AFTER = auto()
    POSSIBLE_BEFORE = auto()
    POSSIBLE_AFTER = auto()
    POSSIBLE_LAST = auto()
    CONDITIONAL_BEFORE = auto()
    CONDITIONAL_OPENING = auto()
    WITHHELD_BEFORE = auto()
    WITHHELD_AFTER = auto()
    AS_NEEDED = auto()
    PERMITTING = auto()
    FAMILY_BEFORE = auto()
    FAMILY_OPENING = auto()
    COMPANY = auto()
    PATIENT = auto()
    FAMILY_ENDS = auto()
    PATIENT_AGAIN = auto()
    EARLIER = auto()
    PAST_AFTER = auto()
    STOPPED_BEFORE = auto()
    STOPPED_AFTER = auto()
    CURRENT = auto()
    SENTENCE_ENDS = auto()
    COMMAS = auto()
    COLONS = auto()
    ITEM_NUMBERS = auto()
    CONTRASTS = auto()
    DENIAL_ENDS = auto()
    STATEMENTS = auto()
    ACTIONS = auto()
    JOINERS = auto()
    CONJUNCTIONS = auto()
    LIST_ENDS = auto()
    OBJECTS = auto()
    FILLERS = auto()
    OPENING_BRACKETS = auto()
    CLOSING_BRACKETS = auto()
    PREDICATES = auto()
    SITE_FOLLOWS = auto()
    GIVING = auto()
    AFTERWARDS = auto()

    SITE = auto()
    """A body part that is not inside another entity."""
    ITEM = auto()
    """Any other entity."""
    SPACES = auto()
    CLASSICAL_COMMA = auto()
    OUTSIDE_LIST = auto()
    """A token that can't continue a denied list."""


ENTITY = Role.SITE | Role.ITEM
LIST_MARKS = Role.JOINERS | Role.CONJUNCTIONS
CLAUSE_ENDS = Role.SENTENCE_ENDS | Role.COMMAS | Role.CLASSICAL_COMMA
_VERBS = Role.STATEMENTS | Role.ACTIONS | Role.DENIAL_ENDS
_DOUBTS_BACK = Role.POSSIBLE_AFTER | Role.POSSIBLE_LAST
_LOOKS_AHEAD = (
    Role.DENIED_BEFORE | Role.POSSIBLE_BEFORE | Role.WITHHELD_BEFORE | Role.STOPPED_BEFORE
)
_LOOKS_BACK = Role.DENIED_AFTER | _DOUBTS_BACK | Role.WITHHELD_AFTER | Role.STOPPED_AFTER
_OPENS_CLAUSE = CLAUSE_ENDS | Role.SPACES | Role.STATEMENTS
_ANSWERS = Role.DENIED_AFTER | Role.AFFIRMED_AFTER


@kernel
def settle(
    roles: Ints, gap: Ints, length: Ints, group: Ints, ends_phrase: Mask, is_classical: Mask
) -> None:
    """Change the roles of a row of tokens. `group` is each one's list of companions."""
    _settle_answers(roles, gap, length)
    _settle_words(roles, gap, length, ends_phrase, is_classical)
    _settle_commas(roles, gap, group, is_classical)
    _settle_items(roles, gap, length, is_classical)


@kernel
def _settle_answers(roles: Ints, gap: Ints, length: Ints) -> None:
    """Keep each answer in a form to its own field, as in 高血压：无 糖尿病：有.

    A word is an answer where it is set off from the field's name, and is followed by the end of
    the clause or by another answered field. So this reads backwards.
    """
    answer = candidate = MISSING
    for at in range(len(roles) - 2, 0, -1):
        if not roles[at] & _ANSWERS:
            continue
        is_answer = False
        if not gap[at] and roles[at - 1] & (Role.COLONS | Role.SPACES | Role.OPENING_BRACKETS):
            before, after, names = at - 1, at + 1, 0
            while roles[before] & Role.SPACES and not gap[before]:
                before -= 1
            while roles[after] & (ENTITY | Role.FILLERS | Role.JOINERS) and not gap[after]:
                if after == candidate or roles[after] & Role.CLOSING_BRACKETS:
                    break
                names += roles[after] & ENTITY != 0
                after += 1
            is_last = not names and roles[after] & (CLAUSE_ENDS | Role.CLOSING_BRACKETS) != 0
            is_answer = not gap[after] and (is_last or (names == 1 and after == answer))
            # A longer word may be a verb with a stray space: 心脏：未闻及 杂音.
            if length[at] == 1 and roles[before] & Role.COLONS:
                is_answer |= not gap[at + 1] and roles[at + 1] & Role.SPACES != 0
        answer, candidate = at if is_answer else MISSING, at
        roles[at] &= ~_LOOKS_AHEAD if is_answer else ~Role.AFFIRMED_AFTER.value


@kernel
def _settle_words(
    roles: Ints, gap: Ints, length: Ints, ends_phrase: Mask, is_classical: Mask
) -> None:
    """Keep of each word's roles those that fit where it stands."""
    for at in range(len(roles) - 1):
        role = roles[at]
        # The last token is a line feed, so the first one opens a clause.
        before = 0 if gap[at] else roles[at - 1]
        gives = role & Role.GIVING and not gap[at + 1] and roles[at + 1] & Role.ITEM
        if gap[at] and length[at] == 1 and not gives:
            role &= ~_VERBS  # It ends a longer word, as in 濒死感.
        if role & _LOOKS_AHEAD and not ends_phrase[at]:
            role &= ~_LOOKS_BACK
        if role & _LOOKS_BACK and before & ENTITY and roles[at + 1] & Role.OPENING_BRACKETS:
            role &= ~_LOOKS_AHEAD  # 息肉可能(宫腔内见中等回声)
        if before & _OPENS_CLAUSE and role & Role.CONDITIONAL_OPENING:
            role |= Role.CONDITIONAL_BEFORE
        if before & _OPENS_CLAUSE and role & Role.FAMILY_OPENING:
            role |= Role.FAMILY_BEFORE
        if before & Role.PERMITTING and role & Role.GIVING and not is_classical[at]:
            roles[at - 1] |= Role.AS_NEEDED
        if before & Role.COMPANY:
            role ^= role & Role.FAMILY_BEFORE
        roles[at] = role


@kernel
def _settle_commas(roles: Ints, gap: Ints, group: Ints, is_classical: Mask) -> None:
    """Make joiners of the commas inside a list, as in 无压痛，反跳痛及肌紧张.

    What follows must be bare items. They must close as a list does, with 及, 等 or 史; or start
    with a companion of the item before; or be anyone's companions, and run from an open list up to
    the next denial or the sentence's end. So this reads backwards.
    """
    is_bare, is_closed, has_predicate, is_last = not gap[-1], False, False, True
    for at in range(len(roles) - 2, -1, -1):
        role = roles[at]
        if role & CLAUSE_ENDS:
            joins = is_bare and not gap[at] and roles[at - 1] & Role.ITEM != 0
            goes_on = is_last and not roles[max(at - 2, 0)] & Role.CONJUNCTIONS
            is_companion = group[at + 1] != MISSING and (goes_on or group[at - 1] == group[at + 1])
            joins &= is_closed or is_companion
            if role & Role.COMMAS and is_classical[at]:
                roles[at] = Role.CLASSICAL_COMMA
            elif role & Role.COMMAS and joins:
                roles[at] = Role.JOINERS
                continue
            is_bare, is_closed, has_predicate = not gap[at], False, False
            is_denial_next = not gap[at + 1] and roles[at + 1] & Role.DENIED_BEFORE != 0
            is_last = is_denial_next or role & Role.SENTENCE_ENDS != 0
            continue
        if role & Role.PREDICATES:
            is_bare, has_predicate = False, True
        elif role & Role.LIST_ENDS and not has_predicate:
            is_bare = is_closed = True
        elif role & (Role.CONJUNCTIONS | Role.PAST_AFTER):
            is_closed = True
        elif not role & (ENTITY | Role.JOINERS | Role.FILLERS):
            is_bare = False
        is_bare &= not gap[at]


@kernel
def _settle_items(roles: Ints, gap: Ints, length: Ints, is_classical: Mask) -> None:
    """Mark the items that can't continue a denied list."""
    for at in range(1, len(roles) - 1):
        if not roles[at] & Role.ITEM:
            continue
        before = 0 if gap[at] else roles[at - 1]
        leaves = not gap[at + 1] and roles[at + 1] & Role.PREDICATES != 0
        leaves |= gap[at + 1] > 0 and before & Role.SPACES != 0  # 无发热 咳嗽三天
        # Classical lists run on unmarked. A denial covers 恶寒发热, but only the 汗 of 汗恶风.
        if is_classical[at] and before & Role.ITEM:
            leaves |= length[at] != length[at - 1]
        elif is_classical[at] and before & Role.JOINERS:
            leaves |= length[at - 2] == 1 < length[at]
        if leaves:
            roles[at] |= Role.OUTSIDE_LIST

"""Whether a record that differs from an earlier one is a version of it. Here the texts are read."""

import re
from collections import Counter
from enum import Enum, auto
from itertools import pairwise
from typing import Any, NamedTuple

from medner.incremental.records import RESPELLINGS, identity_words, role_of

Note = dict[str, Any]
"""A row of the documents table."""

_MOSTLY = 0.75
_NEARLY_ALL = 0.9
_MOST_EDITED_CLAUSES = 3
_SHORTEST_OWN_START = 12
_HEAD_CHARACTERS = 300
_SENTENCE_ENDS = ("。", "！", "？", ".", "!", "?")


class Verdict(Enum):
    VERSION = auto()
    OTHER_NOTE = auto()
    DOUBTFUL = auto()
    PERHAPS_FORGOTTEN = auto()


class Case(NamedTuple):
    """What the planner knows of a record of tonight's, and of an old one that it may revise."""

    n: int
    staged_part: int
    staged_row: int
    old_part: int
    old_row: int
    has_old_text: bool
    """It is gone if it was forgotten, or failed."""
    is_forgotten: bool
    in_its_file: bool
    untouched: bool
    has_same_labels: bool
    has_id: bool
    has_long_id: bool
    in_place: bool
    """The new one stands where the old one stood, in the same file or in one that it moved to."""
    is_steady: bool
    """The records around it are mostly as they were. If not, the file may be another export."""
    is_lone: bool
    """Hardly any other record has changed with it."""
    may_be_cut: bool


def judge_unread(given: Case, *, replaces: bool) -> Verdict | None:
    """None if the texts must decide."""
    # In a file that hasn't changed, only an option or a release can have changed a record.
    if given.in_its_file and (given.untouched or replaces):
        return Verdict.VERSION
    if given.has_old_text:
        return None
    if not given.has_same_labels:
        return Verdict.OTHER_NOTE
    if given.has_long_id or (given.has_id and given.is_steady):
        return Verdict.VERSION
    # An edit must not bring a forgotten note back.
    may_be_edit = given.is_forgotten and (given.is_steady or (given.in_place and given.is_lone))
    return Verdict.PERHAPS_FORGOTTEN if may_be_edit else Verdict.OTHER_NOTE


def judge(old: Note, new: Note, given: Case, *, keeps_texts: bool) -> Verdict:
    """With `keeps_texts`, as under --append, no version may lose a word of the old text."""
    before, after = _bare(old["text"]), _bare(new["text"])
    same_patient = _agree(_patient(old), _patient(new))
    same_visit = _agree(_visit(old), _visit(new))
    if same_patient is False:
        may_be_refiled = given.has_id and given.in_place and before == after
        return Verdict.DOUBTFUL if may_be_refiled else Verdict.OTHER_NOTE
    is_trusted = given.is_steady or given.has_long_id
    is_trusted |= given.in_place and (given.is_lone or bool(same_patient))
    if same_visit is False and not (given.has_id and given.in_place and is_trusted):
        may_be_redated = given.has_long_id or (given.in_place and before == after)
        return Verdict.DOUBTFUL if may_be_redated else Verdict.OTHER_NOTE
    if _continues(before, after, given, is_trusted=is_trusted):
        return Verdict.VERSION
    if keeps_texts:
        return Verdict.OTHER_NOTE
    if _likeness(before, after) >= _MOSTLY:
        is_edit = given.has_id or given.has_long_id or not _is_filled_in_anew(before, after)
        return Verdict.VERSION if is_trusted and is_edit else Verdict.DOUBTFUL
    if not given.in_place:
        return Verdict.DOUBTFUL if given.has_long_id else Verdict.OTHER_NOTE
    id_holds = given.has_id and (given.is_steady or (given.has_long_id and given.is_lone))
    return Verdict.VERSION if id_holds and same_visit is not False else Verdict.DOUBTFUL


def is_stump(whole: str, text: str, *, is_file: bool) -> bool:
    """Whether a text is empty, or looks like another that was caught half written."""
    before, after = _bare(whole), _bare(text)
    if before == after or not before.startswith(after):
        return False
    # Its last sentences may have been struck out, but hardly most of a file.
    is_finished = after.endswith(_SENTENCE_ENDS)
    return not is_finished or (is_file and len(after) < _MOSTLY * len(before))


def _likeness(first: str, second: str) -> float:
    """By pairs of characters, which the scattered differences of a filled-in form break up."""
    shared = (Counter(pairwise(first)) & Counter(pairwise(second))).total()
    return 2 * shared / max(1, len(first) + len(second) - 2)


def _is_filled_in_anew(before: str, after: str) -> bool:
    """Whether like texts are two days' notes, or one form with other answers all through."""
    dates = [re.match(identity_words()["opening_date"], text) for text in (before, after)]
    if dates[0] and dates[1] and dates[0][1] != dates[1][1]:
        return True
    old, new = (Counter(re.split("[，。；,;]", text)) for text in (before, after))
    replaced = min((old - new).total(), (new - old).total())
    return replaced > _MOST_EDITED_CLAUSES and _likeness(before, after) < _NEARLY_ALL


def _continues(before: str, after: str, given: Case, *, is_trusted: bool) -> bool:
    """Whether the new text holds all of the old, or may be its stump, which is rejected later."""
    if after.startswith(before):
        has_grown = len(after) > len(before) >= _SHORTEST_OWN_START
        return is_trusted or (given.in_place and has_grown)
    return is_trusted and before.startswith(after) and (given.may_be_cut or not after)


def _bare(text: str) -> str:
    """Without spaces, and without the half of a character that a cut leaves."""
    return "".join(text.split()).rstrip("\ufffd")


def _patient(note: Note) -> dict[str, object]:
    head, patterns = note["text"][:_HEAD_CHARACTERS], identity_words()["in_text"]
    found = {name: re.search(pattern, head) for name, pattern in patterns.items()}
    # What a cut text ends with may be half a number.
    stated = {name: m.groups() for name, m in found.items() if m and m.end() < len(head)}
    return {**stated, **_fields(note, "patient"), "patient_id": note["patient_id"]}


def _visit(note: Note) -> dict[str, object]:
    return {**_fields(note, "visit"), "": note["date"]}


def _fields(note: Note, role: str) -> dict[str, str]:
    fields = {name: value.strip() for name, value in note["meta"] or () if role_of(name) == role}
    for pattern, replacement in RESPELLINGS.items():
        fields = {name: re.sub(pattern, replacement, value) for name, value in fields.items()}
    return fields


def _agree(first: dict[str, object], second: dict[str, object]) -> bool | None:
    """Whether all that both state is the same. None if they have nothing to compare."""
    both = [name for name in first if first[name] and second.get(name)]
    if not both:
        return None
    if not all(first[name] == second[name] for name in both):
        return False
    return None if both == ["sex_and_age"] else True

"""What the table of scopes can't say by roles alone.

Some cues reach over what stops the others: a view gives each token the roles that it has to them.
Other words are cues only in some company: a function says which of them are.
"""

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.roles import CLAUSE_ENDS, LIST_MARKS, Role
from medner.rules.tokens import Tokens
from medner.spans import is_at
from medner.text.note_sections import sections_of_kind

ADVISING_SECTIONS = ("plan", "discharge_instructions")

_LONGEST_REASON = 8
_LONGEST_LABEL = 8
_LONGEST_ADVERB = 2
_LONGEST_OFFER = 24

# --- Views


def over_consequences(tokens: Tokens, batch: Batch) -> Ints:
    """A risk goes on to what it would lead to: 可能损伤输尿管，导致尿瘘."""
    leads_on, roles = tokens.where("consequences"), tokens.roles.copy()
    roles[leads_on] = 0
    roles[leads_on[tokens.come_after(leads_on, Role.COMMAS)] - 1] = 0
    return roles


def over_items(tokens: Tokens, batch: Batch) -> Ints:
    """A list goes on after its colon, after each semicolon, and on each numbered line."""
    semicolons, roles = tokens.where("semicolons"), tokens.roles.copy()
    after = np.append(semicolons, tokens.where(Role.COLONS)) + 1
    passed, before = [semicolons, after[tokens.gap[after] == 0]], tokens.where(Role.ITEM_NUMBERS)
    for _ in range(3):  # an indent, a line feed and a full stop
        before = before[tokens.come_after(before, Role.SENTENCE_ENDS | Role.SPACES)] - 1
        passed.append(before)
    at = np.concatenate(passed)
    ends_document = is_at(tokens.spans.end[at], batch.text.documents.end)
    roles[at[tokens.are(at, Role.SENTENCE_ENDS) & ~ends_document]] = 0
    return roles


def over_remarks(tokens: Tokens, batch: Batch) -> Ints:
    """What became of a therapy may follow its dose, a date or a reason: 培哚普利因干咳停用."""
    stops, reasons = tokens.has(Role.ITEM | CLAUSE_ENDS), _reasons(tokens)
    stops[reasons] = False
    return _as_fillers(tokens, batch, but=stops)


def over_clauses(tokens: Tokens, batch: Batch) -> Ints:
    """It may also be told later in the sentence: 口服阿司匹林，出现黑便后自行停药."""
    stops = tokens.has(Role.SENTENCE_ENDS)
    stops[tokens.where("planned_before")] = True
    return _as_fillers(tokens, batch, but=stops)


def _as_fillers(tokens: Tokens, batch: Batch, *, but: Mask) -> Ints:
    """Only therapies and their lists keep their roles, and the tokens that are to stop the cue."""
    roles = ~but * Role.FILLERS.value
    is_therapy = batch.are("therapy", "ordered")
    therapies = tokens.of_entity[is_therapy]
    therapies = therapies[tokens.stand_for(therapies, is_therapy)]
    kept = np.append(therapies, therapies[tokens.come_after(therapies, LIST_MARKS, 1)] - 1)
    roles[kept] = tokens.roles[kept]
    return roles


# --- Words that are cues in some company


def resolves(tokens: Tokens, cues: Ints, batch: Batch) -> Mask:
    """The 停止 of 出血停止, and not that of 因出血停止化疗 or 因气促停止."""
    has_object = tokens.stand_for(cues + 1, batch.are("therapy")) & (tokens.gap[cues + 1] == 0)
    has_reason = tokens.are(cues, Role.STOPPED_AFTER) & is_at(cues, _reasons(tokens))
    return ~(has_object | has_reason | tokens.come_after(cues, "normal_signs"))


def is_not_warned_of(tokens: Tokens, cues: Ints, batch: Batch) -> Mask:
    """切勿自行停药 stops nothing."""
    return ~tokens.come_after(cues, "forbidding", _LONGEST_ADVERB)


def replaces(tokens: Tokens, cues: Ints, batch: Batch) -> Mask:
    """The 改为 that another drug follows, and not another dose."""
    named = cues + 1 + tokens.come_before(cues, Role.GIVING | Role.FILLERS)
    is_drug = tokens.stand_for(named, batch.are("drug")) & (tokens.gap[named] == 0)
    return is_drug & is_not_warned_of(tokens, cues, batch)


def refuses_offer(tokens: Tokens, cues: Ints, batch: Batch) -> Mask:
    """The 拒绝 that names nothing, and so refuses what was offered: 建议手术，患者拒绝。"""
    return tokens.come_before(cues, CLAUSE_ENDS) & _follow(tokens, cues, "planned_before")


def is_asked_for(tokens: Tokens, cues: Ints, batch: Batch) -> Mask:
    """The 排除 that has not been done: 建议增强CT除外夹层."""
    asks = (
        _follow(tokens, cues, words, Role.CONTRASTS) for words in ("planned_before", "requesting")
    )
    return np.logical_or(*asks)


def is_in_advice(tokens: Tokens, cues: Ints, batch: Batch) -> Mask:
    """Any cue under 出院医嘱. After 嘱, one that starts a clause or is in that of 嘱."""
    is_advice = sections_of_kind(batch, ADVISING_SECTIONS)
    if not is_advice.any() and not len(tokens.where("instructing")):
        return np.zeros(len(cues), np.bool_)
    turns = Role.AFTERWARDS | Role.CURRENT | Role.CONTRASTS
    is_told = _follow(tokens, cues, "instructing", turns) & tokens.come_after(cues, Role.COMMAS)
    is_told |= _follow(tokens, cues, "instructing", turns | Role.COMMAS)
    return is_told | is_advice[batch.section_of(tokens.spans.start[cues])]


def is_not_the_patient(tokens: Tokens, cues: Ints, batch: Batch) -> Mask:
    """The 父亲 of 女儿反映：父亲常迷路 is the patient."""
    speaks = cues - 1 - tokens.come_after(cues, Role.COLONS | Role.COMMAS)
    is_reported = tokens.are(speaks, "reporting") & tokens.are(speaks - 1, "children")
    return ~(tokens.are(cues, "parents") & is_reported)


def _follow(tokens: Tokens, cues: Ints, words: str, ends: int = 0) -> Mask:
    """Which cues have one of some words earlier in their sentence."""
    ends |= Role.SENTENCE_ENDS
    reach = tokens.following(tokens.where(words), ends=ends, reach=_LONGEST_OFFER)
    return is_at(cues, reach.tokens)


def _reasons(tokens: Tokens) -> Ints:
    """The tokens from 因 to the end of its clause."""
    return tokens.following(tokens.where("reasons"), ends=CLAUSE_ENDS, reach=_LONGEST_REASON).tokens


# --- Where a writer has left a section without a new heading


def new_fields(tokens: Tokens, batch: Batch) -> Ints:
    """The colons of labels that are neither a heading nor a relative, at the start of a line."""
    colons = tokens.where(Role.COLONS)
    opens_line = batch.text.codes[tokens.spans.start[colons - 1]] == ord("\n")
    return colons[opens_line & (tokens.gap[colons] <= _LONGEST_LABEL)]


def after_a_field(tokens: Tokens, batch: Batch) -> Ints:
    """What can't be part of a short answer: a full stop, a verb of giving, or another label."""
    ends = tokens.where(Role.SENTENCE_ENDS)
    full_stops = ends[batch.text.codes[tokens.spans.start[ends]] == ord("。")]
    return np.sort(np.r_[full_stops, tokens.where(Role.GIVING), new_fields(tokens, batch)])


def after_a_report(tokens: Tokens, batch: Batch) -> Ints:
    """What turns from a laboratory's list to the treatment."""
    return np.sort(np.append(tokens.where(Role.GIVING | Role.ACTIONS), tokens.where("regimens")))

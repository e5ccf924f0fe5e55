"""What the table of scopes can't say by roles alone.

Some cues reach over what stops the others: a view gives each token the roles that it has to them.
Other words are cues only in some company: a function picks those, or says that there are None.
"""

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.roles import CLAUSE_ENDS, LIST_MARKS, Role
from medner.rules.tokens import Tokens
from medner.text.lexicon import MISSING

_LONGEST_REASON = 8
_LONGEST_LABEL = 8
_LONGEST_ADVERB = 2
_LONGEST_OFFER = 24


def over_consequences(tokens: Tokens, batch: Batch) -> Ints:
    """A risk goes on to what it would lead to: 可能损伤输尿管，导致尿瘘."""
    if not tokens.uses("consequences"):
        return tokens.roles
    leads_on = tokens.has("consequences")
    is_comma_before = tokens.has(Role.COMMAS) & tokens.comes_before(leads_on)
    return np.where(leads_on | is_comma_before, 0, tokens.roles)


def over_items(tokens: Tokens, batch: Batch) -> Ints:
    """A list goes on after its colon, after each semicolon, and on each numbered line."""
    is_end = tokens.has(Role.SENTENCE_ENDS)
    is_blank = is_end | tokens.has(Role.SPACES)
    is_before_number = tokens.comes_before(tokens.has(Role.ITEM_NUMBERS))
    for _ in range(2):  # a full stop, a line feed and an indent
        is_before_number |= tokens.comes_before(is_before_number & is_blank)
    goes_on = is_before_number | tokens.has("semicolons")
    goes_on |= tokens.comes_after(tokens.has(Role.COLONS) | tokens.has("semicolons"))
    goes_on &= ~np.isin(tokens.spans.end, batch.text.documents.end)
    return np.where(is_end & goes_on, 0, tokens.roles)


def over_remarks(tokens: Tokens, batch: Batch) -> Ints:
    """What became of a therapy may follow its dose, a date or a reason: 培哚普利因干咳停用."""
    reasons = tokens.following(tokens.has("reasons"), ends=CLAUSE_ENDS, reach=_LONGEST_REASON)
    is_other_subject = tokens.has(Role.ITEM) & (reasons == MISSING)
    return _as_fillers(tokens, batch, but=is_other_subject | tokens.has(CLAUSE_ENDS))


def over_clauses(tokens: Tokens, batch: Batch) -> Ints:
    """It may also be told later in the sentence: 口服阿司匹林，出现黑便后自行停药."""
    return _as_fillers(
        tokens, batch, but=tokens.has(Role.SENTENCE_ENDS) | tokens.has("planned_before")
    )


def resolutions(tokens: Tokens, batch: Batch) -> Mask | None:
    """The 停止 of 出血停止, and not that of 因出血停止化疗."""
    if not tokens.uses("resolved_after"):
        return None
    return tokens.has("resolved_after") & ~tokens.comes_before(tokens.of(batch.are("therapy")))


def endings(tokens: Tokens, batch: Batch) -> Mask | None:
    """停药, and the 改为 that another drug follows and not another dose."""
    if not (tokens.uses("replacing") or tokens.uses("stopped_later")):
        return None
    is_drug = tokens.of(batch.are("drug"))
    leads_to_drug = tokens.comes_before(is_drug) & tokens.has(Role.GIVING | Role.FILLERS)
    replaces = tokens.has("replacing") & tokens.comes_before(is_drug | leads_to_drug)
    is_warned_of = tokens.comes_after(tokens.has("forbidding"), _LONGEST_ADVERB)  # 切勿自行停药
    return (replaces | tokens.has("stopped_later")) & ~is_warned_of


def refusals(tokens: Tokens, batch: Batch) -> Mask | None:
    """The 拒绝 that names nothing, and so refuses what was offered: 建议手术，患者拒绝。"""
    if not (tokens.uses("refused_later") and tokens.uses("planned_before")):
        return None
    is_refusal = tokens.has("refused_later") & tokens.comes_before(tokens.has(CLAUSE_ENDS))
    offers = tokens.has("planned_before")
    offer = tokens.following(offers, ends=Role.SENTENCE_ENDS, reach=_LONGEST_OFFER)
    return is_refusal & (offer != MISSING)


def exclusions_to_come(tokens: Tokens, batch: Batch) -> Mask | None:
    """The 排除 that is asked for, and has not been done: 建议增强CT除外夹层."""
    if not tokens.uses("excluding"):
        return None
    requests = tokens.has("planned_before") | tokens.has("requesting")
    ends = Role.SENTENCE_ENDS | Role.CONTRASTS
    is_asked = tokens.following(requests, ends=ends, reach=_LONGEST_OFFER) != MISSING
    return tokens.has("excluding") & is_asked


def after_a_field(tokens: Tokens, batch: Batch) -> Mask:
    """What can't be part of a short answer: a full stop, a verb of giving, or another label."""
    is_full_stop = batch.text.codes[tokens.spans.start] == ord("。")
    return is_full_stop | tokens.has(Role.GIVING) | new_fields(tokens, batch)


def new_fields(tokens: Tokens, batch: Batch) -> Mask:
    """The colons of labels that are neither a heading nor a relative, at the start of a line."""
    is_line_end = batch.text.codes[tokens.spans.start] == ord("\n")
    return tokens.has(Role.COLONS) & tokens.comes_after(is_line_end, _LONGEST_LABEL)


def _as_fillers(tokens: Tokens, batch: Batch, *, but: Mask) -> Ints:
    """Only therapies and their lists keep their roles, and the tokens that are to stop the cue."""
    is_therapy = tokens.of(batch.are("therapy", "ordered"))
    is_joiner = tokens.has(LIST_MARKS) & tokens.comes_before(is_therapy, 1)
    roles = np.where(is_therapy | is_joiner, tokens.roles, Role.FILLERS.value)
    return np.where(but & ~is_therapy, 0, roles)

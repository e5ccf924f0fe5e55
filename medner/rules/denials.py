"""What a tagger took for a finding, or a part of one, and is none: a denial, or a field's label."""

import re
from dataclasses import replace

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Entities
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.roles import Role
from medner.rules.tokens import Tokens
from medner.spans import Spans, is_at

_ENDS_LABEL = character_class(":史病")


def trim_denials(batch: Batch, rules: RulePack) -> Batch:
    """Cut 无 off 无发热, which would else be affirmed, and would hide the cue from its list.

    An ontology's terms stay whole, and so does TCM text, where 无汗 and 不渴 are symptoms.
    """
    entities, matches = batch.entities, batch.matches.spans
    initials, opening = rules.compiled(_compile_denials)
    rows = np.flatnonzero(initials[batch.text.codes[entities.spans.start]])
    if not len(rows):
        return batch
    rows = rows[entities.is_type("symptom", "exam")[rows]]
    start = entities.spans.start[rows]
    is_tcm = batch.tcm_sentences[batch.sentences.containing(start)]
    rows = rows[~is_tcm & ~is_at(start, matches.start)]
    found = map(opening.match, batch.text.terms(entities.spans[rows]).to_pylist())
    cuts = [len(match["denial"] or "") if match else 0 for match in found]
    if not any(cuts):
        return batch
    start = entities.spans.start.copy()
    start[rows] += cuts
    trimmed = replace(entities, spans=Spans(start, entities.spans.end))
    return replace(batch, entities=Entities.merge(trimmed))


def drop_labels(batch: Batch, rules: RulePack) -> Batch:
    """A label that its answer repeats is no mention of its own: 咳嗽：无咳嗽."""
    spans = batch.entities.spans
    rows = np.flatnonzero(_ENDS_LABEL[batch.text.codes[spans.end]] & ~batch.are("test"))
    if not len(rows) or batch.is_tcm.all():
        return batch
    answer, text = rules.compiled(_compile_answer), batch.text.string
    labels = [
        row
        for row, start, end in zip(rows, spans.start[rows], spans.end[rows], strict=True)
        if (said := answer.match(text, end)) and text.startswith(text[start:end], said.end())
    ]
    return batch.keep(~spans.within(spans[np.array(labels)])) if labels else batch


def means_none(tokens: Tokens, zeros: Ints, batch: Batch) -> Mask:
    """The 0级 of 呕吐0级, and not that of 糖尿病足0级."""
    graded = zeros - 1 - tokens.come_after(zeros, Role.FILLERS)
    return ~tokens.are(graded, "graded_from_zero")


def _compile_answer(rules: RulePack) -> re.Pattern[str]:
    return rules.regex("(?:病?史)?: ?(?:{cues.denied_before}(?:明显|有)?|有)")


def _compile_denials(rules: RulePack) -> tuple[Mask, re.Pattern[str]]:
    denials, ignored = rules["cues"]["denied_before"], rules["cues"]["ignored"]
    opening = re.compile(f"{any_of(ignored)}|(?P<denial>{any_of(denials)}(?:明显)?)..")
    return character_class("".join(word[0] for word in denials)), opening

"""The relations that a rule file declares with cues: a head, a cue, and a list of tails."""

import re

import numpy as np

from medner.batch import Batch
from medner.entities import Annotations, Relations
from medner.folding import fold_terms
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of


def relate_by_cues(batch: Batch, rules: RulePack) -> Annotations:
    cues, joiner = rules.compiled(_compile_cues)
    found = [_relate(batch, name, cue, joiner) for name, cue in cues.items()]
    return Annotations(relations=tuple(group for group in found if len(group.head)))


def _relate(batch: Batch, name: str, cue: re.Pattern[str], joiner: re.Pattern[str]) -> Relations:
    declared, spans, text = batch.types.relations[name], batch.entities.spans, batch.text.string
    # Backwards, so that of several entities at one place the longest is kept.
    heads, tails = (np.flatnonzero(batch.are(*k))[::-1] for k in (declared.heads, declared.tails))
    head_ending_at = dict(zip(spans.end[heads].tolist(), heads.tolist(), strict=True))
    tail_starting_at = dict(zip(spans.start[tails].tolist(), tails.tolist(), strict=True))
    pairs = []
    for found in cue.finditer(text):
        head, at = head_ending_at.get(found.start()), found.end()
        while head is not None and (tail := tail_starting_at.get(at)) is not None:
            pairs.append((head, tail))
            at = int(spans.end[tail])
            at = joined.end() if (joined := joiner.match(text, at)) else at
    head_rows, tail_rows = np.array(pairs, np.int64).reshape(-1, 2).T
    return Relations(name, head_rows, tail_rows, origin="cue")


def _compile_cues(rules: RulePack) -> tuple[dict[str, re.Pattern[str]], re.Pattern[str]]:
    cues = {
        name: re.compile(any_of(fold_terms(list(declared.cues)).to_pylist()))
        for name, declared in rules.types.relations.items()
        if declared.cues
    }
    return cues, re.compile(any_of([*rules["cues"]["joiners"], *rules["cues"]["conjunctions"]]))

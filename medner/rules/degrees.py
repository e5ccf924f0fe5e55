"""Words of degree, and the findings that they grade."""

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Entities, Origin, Relations
from medner.rules.pack import RulePack
from medner.spans import Spans, is_at
from medner.text.lexicon import MISSING


def add_degrees(batch: Batch, rules: RulePack) -> Batch:
    """Add each listed degree that stands at the edge of a finding. Elsewhere it is just a word."""
    entities = batch.entities
    spans, word = rules["degrees"].lexicon.longest(batch.text.codes)
    if not len(spans):
        return batch
    leads, trails, is_change = (chosen[word] for chosen in rules.compiled(_compile_degrees))
    measures_change = is_at(spans.end, spans.start[is_change])
    rows = np.flatnonzero((leads | trails) & ~measures_change)
    spans = spans[rows]
    finding = _graded(batch, spans, leads[rows], trails[rows])
    # A degree may be part of its own finding, but not of another name, or of a model's degree.
    others = entities.spans[~batch.are("graded")]
    is_new = (finding != MISSING) & ~spans.overlaps(others)
    if not is_new.any():
        return batch
    degrees = Entities.of(spans[is_new], 0, ["degree"], Origin.RULE)
    return batch.add(degrees)


def link_degrees(batch: Batch, rules: RulePack) -> Relations:
    rows = np.flatnonzero(batch.entities.is_type("degree"))
    if not len(rows):
        return Relations("has_degree", rows, rows)
    spans = batch.entities.spans[rows]
    word = rules["degrees"].lexicon.lookup(batch.text.codes, spans)
    # A model's degree that is not in the lists may stand on either side.
    leads, trails = (chosen[word] for chosen in rules.compiled(_compile_degrees)[:2])
    finding = _graded(batch, spans, leads | ~trails, trails | ~leads)
    return Relations("has_degree", finding[finding != MISSING], rows[finding != MISSING])


def _compile_degrees(rules: RulePack) -> list[Mask]:
    """Which words lead, trail or name a change. The last entry serves MISSING."""
    return [np.append(rules["degrees"].among(n), False) for n in ("before", "after", "changes")]


def _graded(batch: Batch, degrees: Spans, leads: Mask, trails: Mask) -> Ints:
    """The finding that each degree touches or is the edge of, or MISSING."""
    entities = batch.entities
    graded = np.full(len(degrees), MISSING)
    rows = np.flatnonzero(batch.are("graded")) if len(degrees) else graded
    if not len(rows):
        return graded
    findings = entities.spans[rows]
    # Of nested findings the outermost is graded, so the rest are sorted and disjoint.
    rows = rows[findings.is_outermost()]
    findings = entities.spans[rows]
    host = findings.containing(degrees.start)
    last_host = findings.containing(degrees.end - 1)
    is_free = (host == MISSING) & (last_host == MISSING)
    is_inside = (host == last_host) & ~is_free & (findings.length[host] > degrees.length)
    # Inside a disease's name, one character is seldom a degree: 微小病变.
    is_inside &= (degrees.length > 1) | entities.is_type("symptom")[rows[host]]
    at_start, at_end = findings.start[host] == degrees.start, findings.end[host] == degrees.end
    # 腹部 may come between 轻度 and 压痛.
    sites = entities.spans[entities.is_type("body_part")]
    end_of_next_site = np.append(sites.end, 0)[np.searchsorted(sites.start, degrees.end)]
    past_site = np.where(is_at(degrees.end, sites.start), end_of_next_site, degrees.end)
    for finding, fits in (
        (findings.containing(degrees.start - 1), is_free & trails),
        (findings.containing(past_site), is_free & leads),
        (findings.containing(degrees.end), is_free & leads),
        (host, is_inside & (leads & at_start | trails & at_end)),
    ):
        fits &= finding != MISSING
        graded[fits] = rows[finding[fits]]
    return graded

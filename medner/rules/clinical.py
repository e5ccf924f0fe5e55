"""What a text says about its entities: their context, dates, sides and relations."""

import numpy as np

from medner.arrays import Ints
from medner.batch import Batch
from medner.entities import Annotations, Entities, Relations
from medner.rules.context import find_context
from medner.rules.dates.events import date_events
from medner.rules.degrees import link_degrees
from medner.rules.pack import RulePack
from medner.rules.sides import find_sides
from medner.rules.sites import link_sites
from medner.rules.therapies import link_therapies
from medner.rules.tokens import Tokens, read_tokens


def annotate_meaning(batch: Batch, rules: RulePack) -> Annotations:
    if not len(batch.entities):
        return Annotations()
    tokens = read_tokens(batch, rules)
    sites, degrees = link_sites(batch, tokens, rules), link_degrees(batch, rules)
    owner = _owners(batch.entities, tokens, sites, degrees)
    events = date_events(batch, rules, owner=owner)
    context = find_context(batch, tokens, rules, owner=owner, events=events)
    therapies = link_therapies(batch, tokens, rules, context.columns["assertion"])
    relations = tuple(group for group in (sites, degrees, therapies) if len(group.head))
    sides = find_sides(batch, rules, sites)
    context |= events.annotations if events else Annotations()
    return context | sides | Annotations(relations=relations)


def _owners(entities: Entities, tokens: Tokens, sites: Relations, degrees: Relations) -> Ints:
    """The entity that each one stands or falls with: the 腹 of 无腹痛 is denied with 腹痛."""
    owner = np.arange(len(entities))
    parts = np.flatnonzero(entities.is_type("body_part"))
    owner[parts] = tokens.entity[tokens.of_entity[parts]]
    touches = entities.spans.end[sites.tail] == entities.spans.start[sites.head]
    owner[sites.tail[touches]] = sites.head[touches]
    owner[degrees.tail] = degrees.head
    return owner

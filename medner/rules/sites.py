"""Where a finding is: the located_in relation."""

import numpy as np

from medner.arrays import Ints, Mask, kernel
from medner.batch import Batch
from medner.entities import Relations
from medner.rules.pack import RulePack
from medner.rules.roles import LIST_MARKS, Role
from medner.rules.tokens import Tokens
from medner.text.lexicon import MISSING

_REACH = 4
_MOST_SITES = 8
_BETWEEN_ITEMS = LIST_MARKS | Role.OBJECTS
_BEFORE_FINDING = Role.DENIED_BEFORE | Role.STATEMENTS | Role.FILLERS | Role.POSSIBLE_BEFORE


def link_sites(batch: Batch, tokens: Tokens, rules: RulePack) -> Relations:
    entities = batch.entities
    sites = np.flatnonzero(entities.is_type("body_part"))
    if not len(sites):
        return Relations("located_in", sites, sites)
    is_symptom, is_disease = entities.is_type("symptom"), entities.is_type("disease")
    # Of examinations, only a sign such as 压痛 has a site.
    is_local = rules["sites"].lexicon.lookup(batch.text.codes, entities.spans) != MISSING
    is_local &= is_symptom | entities.is_type("exam")

    host = tokens.entity[tokens.of_entity[sites]]
    inside = is_symptom[host] & (entities.spans.start[sites] < entities.spans.end[host])
    has_site = np.zeros(len(entities), np.bool_)
    has_site[host] = True

    # The last entry serves the tokens that are no entity.
    flags = np.zeros((3, len(entities) + 1), np.bool_)
    flags[:, :-1] = (
        is_symptom | is_disease | is_local,
        (is_symptom | is_local) & ~has_site,
        is_local,
    )
    finding, site = _apart(tokens.roles, tokens.gap, tokens.entity, flags[0], flags[1], flags[2])
    return Relations("located_in", np.append(host[inside], finding), np.append(sites[inside], site))


@kernel
def _apart(
    roles: Ints, gap: Ints, entity: Ints, is_finding: Mask, wants_site: Mask, is_local: Mask
) -> tuple[Ints, Ints]:
    """Pairs of a finding and a site that is named before it, or after 位于.

    Any finding takes the sites that it touches. A symptom with no site in its name also takes
    those a few words earlier, and local findings share theirs along a list.
    """
    findings, sites = [0][:0], [0][:0]
    named, awaiting, is_used = [0][:0], MISSING, False
    for at in range(len(roles)):
        row, role = entity[at], roles[at]
        if gap[at] > _REACH:
            named.clear()
            awaiting = MISSING
        if role & Role.SITE and awaiting != MISSING:
            findings.append(awaiting)
            sites.append(row)
        elif role & Role.SITE:
            if is_used or gap[at] or len(named) == _MOST_SITES:
                named.clear()
            named.append(row)
            is_used = False
        elif role & Role.SITE_FOLLOWS and is_finding[entity[at - 1]]:
            awaiting = entity[at - 1]
        elif role & Role.ITEM:
            touches = not gap[at] and roles[at - 1] & Role.SITE != 0
            is_first = not is_used and not roles[at - 1] & LIST_MARKS
            if is_local[row] or (is_finding[row] and touches) or (wants_site[row] and is_first):
                for site in named:
                    findings.append(row)
                    sites.append(site)
            else:
                named.clear()
            is_used, awaiting = True, MISSING
        elif not role & _BETWEEN_ITEMS:
            awaiting = MISSING
            if not role & _BEFORE_FINDING:
                named.clear()
    return np.array(findings, np.int64), np.array(sites, np.int64)

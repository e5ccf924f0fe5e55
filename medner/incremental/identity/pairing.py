"""Pairs tonight's records with earlier ones, one to one. The rules only say what two must share.

In `scanned`, a record that isn't known yet has its own `n` for a `doc`. `earlier` is either the
records of other nights or tonight's own.
"""

from typing import NamedTuple

from medner.incremental.database import Database


class Rule(NamedTuple):
    """Two records are a pair if they agree in some columns."""

    columns: str
    where: str = "true"
    """Which of tonight's records may be paired so."""
    where_earlier: str = "true"
    between: str | None = None
    """A table of each `origin` and the `other` one in which to look. By default, look anywhere."""
    order: str = "ASC"
    """Where several agree, the first goes with the first, or with DESC the last with the last."""


# Most rules find nothing, which this tells at a third of the cost.
_ANY = """
FROM (SELECT n, hash({columns}) AS sign FROM {earlier} WHERE {where_earlier}) JOIN (
    SELECT hash({columns}) AS sign, max(n) AS last FROM {scanned}
    WHERE doc = n AND ({where}) GROUP BY sign
) USING (sign)
WHERE n <> last
"""
_PAIRS = """
CREATE OR REPLACE TABLE pairs AS
WITH mine AS (
    SELECT n, lot, hash({other}, {columns}) AS sign,
        row_number() OVER (PARTITION BY lot, sign ORDER BY n {order}) AS nth
    FROM {scanned} {between} WHERE doc = n AND ({where})
), theirs AS (
    SELECT n, doc, present, hash({origin}, {columns}) AS sign
    FROM {earlier} WHERE ({where_earlier}) AND sign IN (SELECT sign FROM mine)
    -- Of many new files that hold one record, all go with the same one.
    QUALIFY NOT is_tonight(n) OR lot = first(lot) OVER (PARTITION BY sign ORDER BY doc = n, n)
), free AS (
    SELECT wanted.lot, sign, theirs.doc, max(n) AS other, bool_or(present) AS was_present
    FROM (SELECT DISTINCT lot, sign FROM mine) wanted JOIN theirs USING (sign)
    ANTI JOIN (SELECT lot, doc FROM everything WHERE present AND NOT has_left) held
        ON held.lot = wanted.lot AND held.doc = theirs.doc
    GROUP BY ALL
), numbered AS (
    SELECT *, row_number() OVER (
        PARTITION BY lot, sign ORDER BY was_present DESC, night(other) DESC, other {order}
    ) AS nth
    FROM free
)
SELECT DISTINCT ON (n) n, other, doc FROM mine JOIN numbered USING (lot, sign, nth)
WHERE doc < n OR NOT is_tonight(doc)
ORDER BY n, other
"""


def find_pairs(db: Database, rule: Rule, *, scanned: str, earlier: str) -> bool:
    """Fill the table `pairs` with each record's `n`, the `other` record and its `doc`, if any.

    A record is never paired with a document of which its own lot holds another record.
    """
    related = {"between": f"JOIN {rule.between} USING (origin)", "other": "other"}
    anywhere = {"between": "", "other": "0", "origin": "0"}
    parts = rule._asdict() | (related | {"origin": "origin"} if rule.between else anywhere)
    parts |= {"scanned": scanned, "earlier": earlier}
    return db.has(_ANY.format(**parts)) and db.value(_PAIRS.format(**parts)) > 0


def link_pairs(db: Database) -> None:
    """Give each paired record, and all that were linked to it, the document of its pair."""
    while db.value("UPDATE scanned SET doc = pairs.doc FROM pairs WHERE scanned.doc = pairs.n"):
        pass


def unlink_doubles(db: Database) -> None:
    """Two rows of one table are two notes, even if each has led to the same one by its own way."""
    db.run("""
        UPDATE scanned SET doc = n, doubtful = true WHERE n IN (
            SELECT n FROM scanned WHERE doc <> n
            QUALIFY row_number() OVER (PARTITION BY lot, doc ORDER BY n) > 1
        ) OR (doc <> n AND (lot, doc) IN (SELECT lot, doc FROM scanned WHERE doc = n))
    """)

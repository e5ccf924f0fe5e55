"""The tables of a study, as queries over its chosen prescriptions."""

import pyarrow as pa

from medner.exports.database import Database

_LONGEST_QUOTE = 400
_LEAD_IN = 120
"""Before the herbs stand the name and what they are for."""

DEFINITIONS = """
-- A herb goes by its concept's name, so that its aliases count together.
CREATE TABLE members AS
SELECT prescription_id, dynasty, dynasty_from, coalesce(concept_name, herb) AS herb,
    i.herb AS written, i.start_char, dose, value, unit, grams
FROM ingredients i JOIN chosen USING (prescription_id) WHERE role <> 'adjunct';

CREATE TABLE uses AS SELECT DISTINCT prescription_id, dynasty, dynasty_from, herb FROM members;
CREATE TABLE frequencies AS
SELECT herb, count(*) AS prescriptions, count(*) / (SELECT count(*) FROM chosen) AS share
FROM uses GROUP BY herb;

CREATE TABLE dynasties AS
SELECT dynasty, dynasty_from, count(*) AS prescriptions, count(DISTINCT title) AS books
FROM chosen GROUP BY ALL;

-- Where a book's years contradict its dynasty, the years are the likelier to be right.
CREATE MACRO age(first, last, dynasty_first) AS
    (coalesce(last, first, dynasty_first), coalesce(first, dynasty_first));
"""
QUERIES = {
    "prescriptions": """
        SELECT prescription_id, name, title AS book, author, dynasty, year_from, year_to,
            array_to_string(path, ' / ') AS chapter, indications, indication_origins, herbs, doses,
            form, directions, quoted_from, composition_id, case_id, source, c.doc_id, c.start_char,
            c.end_char, lead_in, passage
        FROM chosen c
        JOIN passages USING (prescription_id)
        LEFT JOIN (
            SELECT prescription_id, list(written ORDER BY start_char, herb) AS herbs,
                list(coalesce(dose, '') ORDER BY start_char, herb) AS doses
            FROM members GROUP BY 1
        ) USING (prescription_id)
        ASOF LEFT JOIN sections s ON s.doc_id = c.doc_id AND s.start_char <= c.start_char
        ORDER BY age(year_from, year_to, dynasty_from), title, c.doc_id, c.start_char
    """,
    "terms": """
        SELECT option, term, count(*) AS prescriptions FROM matched SEMI JOIN chosen
        USING (prescription_id) GROUP BY ALL ORDER BY option, prescriptions DESC, term
    """,
    "dynasties": "SELECT * EXCLUDE (dynasty_from) FROM dynasties ORDER BY dynasty_from",
    "herbs": "SELECT * REPLACE (round(share, 4) AS share) FROM frequencies ORDER BY 2 DESC, 1",
    "herbs_by_dynasty": """
        SELECT u.dynasty, herb, count(*) AS prescriptions,
            round(count(*) / min(d.prescriptions), 4) AS share
        FROM uses u JOIN dynasties d ON d.dynasty IS NOT DISTINCT FROM u.dynasty
        GROUP BY u.dynasty, u.dynasty_from, herb ORDER BY u.dynasty_from, 3 DESC, herb
    """,
    "pairs": """
        SELECT herb_a, herb_b, both_in AS prescriptions, round(both_in / total, 4) AS support,
            round(both_in / a.prescriptions, 4) AS confidence_a_to_b,
            round(both_in / b.prescriptions, 4) AS confidence_b_to_a,
            round(both_in / total / (a.share * b.share), 3) AS lift
        FROM (
            SELECT a.herb AS herb_a, b.herb AS herb_b, count(*) AS both_in
            FROM uses a JOIN uses b USING (prescription_id) WHERE a.herb < b.herb GROUP BY ALL
        ), (SELECT count(*) AS total FROM chosen), frequencies a, frequencies b
        WHERE a.herb = herb_a AND b.herb = herb_b AND both_in >= least(2, total)
        ORDER BY both_in DESC, lift DESC, herb_a, herb_b
    """,
    "doses": """
        SELECT herb, dynasty, unit, count(*) AS doses, min(value) AS least,
            round(median(value), 3) AS median, max(value) AS most,
            round(median(grams), 2) AS median_grams
        FROM members JOIN frequencies USING (herb) WHERE value IS NOT NULL
        GROUP BY herb, prescriptions, dynasty, dynasty_from, unit
        ORDER BY prescriptions DESC, herb, dynasty_from, doses DESC, unit
    """,
    # The earliest of all books, and not only of those chosen.
    "compositions": """
        WITH earliest AS (
            SELECT DISTINCT ON (composition_id) composition_id, title AS earliest_book,
                dynasty AS earliest_dynasty, year_from, year_to, name AS earliest_name,
                prescription_id AS earliest_prescription_id
            FROM prescriptions JOIN dated USING (doc_id)
            WHERE composition_id IN (SELECT composition_id FROM chosen)
            ORDER BY composition_id, age(year_from, year_to, dynasty_from), title, prescription_id
        )
        SELECT * FROM (
            SELECT composition_id, list_sort(list(DISTINCT herb)) AS herbs,
                list_sort(list(DISTINCT name) FILTER (name IS NOT NULL)) AS names,
                count(DISTINCT prescription_id) AS prescriptions, count(DISTINCT title) AS books
            FROM chosen JOIN uses USING (prescription_id) GROUP BY 1
        ) JOIN earliest USING (composition_id)
        ORDER BY prescriptions DESC, composition_id
    """,
}


def add_passages(database: Database) -> None:
    """Cut out in Python, since SQL would scan a book from its start for each quotation."""
    places = """
        SELECT source, text, ids, starts, ends FROM documents JOIN (
            SELECT doc_id, list(prescription_id) AS ids, list(start_char) AS starts,
                list(end_char) AS ends
            FROM chosen GROUP BY 1
        ) USING (doc_id)
    """
    rows = [
        {
            "prescription_id": id,
            "source": book["source"],
            "lead_in": _quoted(book["text"], max(start - _LEAD_IN, 0), start),
            "passage": _quoted(book["text"], start, end),
        }
        for book in database.rows(places)
        for id, start, end in zip(book["ids"], book["starts"], book["ends"], strict=True)
    ]
    database.add_table("passages", pa.Table.from_pylist(rows))


def _quoted(text: str, start: int, end: int) -> str:
    words = " ".join(text[start : min(end, start + _LONGEST_QUOTE)].split())
    return words + "…" * (end - start > _LONGEST_QUOTE)

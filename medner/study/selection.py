"""Which prescriptions a study is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from medner.errors import UsageError
from medner.exports.database import Database
from medner.exports.naming import folded, titles_of, unknown
from medner.rules.books.periods import read_dynasties

# For each option: the prescriptions that name something, with its term and concept.
_NAMED = """
CREATE TABLE named_treats AS
SELECT prescription_id, unnest(indications) AS term, unnest(indication_ids) AS concept_id
FROM prescriptions;
CREATE VIEW named_herb AS
SELECT prescription_id, herb AS term, concept_id FROM ingredients WHERE role <> 'adjunct';
CREATE VIEW named_formula AS
SELECT prescription_id, name AS term, concept_id FROM prescriptions WHERE name IS NOT NULL;

CREATE TABLE matched (option VARCHAR, prescription_id VARCHAR, term VARCHAR);
"""
# A finding counts also inside a longer one, as 消渴 does in 产后消渴.
_MATCH = """
INSERT INTO matched
WITH RECURSIVE wanted AS (
    SELECT concept_id FROM concepts
    WHERE $term IN (concept_name, concept_id) OR list_contains(synonyms, $term)
    UNION SELECT concept_id FROM named_{option} WHERE term = $term AND concept_id IS NOT NULL
    UNION SELECT c.concept_id FROM concepts c, wanted w
    WHERE list_contains(parent_ids, w.concept_id)
)
SELECT DISTINCT '{option}', prescription_id, term FROM named_{option}
WHERE concept_id IN (FROM wanted) OR term = $term
    OR ('{option}' = 'treats' AND length($term) > 1 AND contains(term, $term))
"""
# Of a book in several files, only one may name its author and date.
_DATED = """
CREATE TABLE dated AS
SELECT doc_id, title, min(COLUMNS(['author', 'dynasty', 'dynasty_from', 'year_from', 'year_to']))
    OVER (PARTITION BY title, coalesce(dynasty, own_dynasty)), dynasty_conflict
FROM (SELECT *, min(dynasty) OVER (PARTITION BY title) AS own_dynasty FROM books);
"""
_CHOOSE = """
CREATE TABLE chosen AS
SELECT p.*, b.* EXCLUDE (doc_id) FROM prescriptions p JOIN dated b USING (doc_id)
WHERE prescription_id IN (
    SELECT prescription_id FROM matched GROUP BY 1 HAVING count(DISTINCT option) = $options
)
AND (len($dynasties::VARCHAR[]) = 0 OR list_contains($dynasties::VARCHAR[], dynasty))
AND (len($titles::VARCHAR[]) = 0 OR list_contains($titles::VARCHAR[], title))
"""


@dataclass(frozen=True, kw_only=True)
class Question:
    """A prescription must meet all that is given, and be of one of the dynasties and books."""

    treats: str | None = None
    herb: str | None = None
    formula: str | None = None
    dynasty: Sequence[str] = ()
    book: Sequence[str] = ()

    @property
    def terms(self) -> dict[str, str]:
        given = {"treats": self.treats, "herb": self.herb, "formula": self.formula}
        return {option: term for option, term in given.items() if term and term.strip()}


def choose(database: Database, question: Question) -> None:
    """Make the tables `chosen`, of prescriptions with their books, and `matched`."""
    if not question.terms:
        raise UsageError("Say what to study, with --treats, --herb or --formula.")
    if not database.count("prescriptions JOIN books USING (doc_id)"):
        raise UsageError(
            "This output has no prescriptions from books. If an earlier medner wrote it, "
            "run `medner run` into it once more."
        )
    database.execute(_NAMED + _DATED)
    for option, term in question.terms.items():
        database.execute(_MATCH.format(option=option), term=term if ":" in term else folded(term))
        if not database.count(f"matched WHERE option = '{option}'"):
            known = f"SELECT term FROM named_{option} GROUP BY 1 ORDER BY count(*) DESC, 1"
            terms = [row["term"] for row in database.rows(known)]
            raise unknown(f"No prescription has {term} for --{option}", term, terms)
    database.execute(
        _CHOOSE,
        options=len(question.terms),
        dynasties=[name for given in question.dynasty for name in _dynasties(given)],
        titles=titles_of(database, question.book),
    )
    if not database.count("chosen"):
        raise UsageError("No prescription meets all of these options. Leave one out.")


def _dynasties(given: str) -> list[str]:
    """明清 is two."""
    if not (dynasties := read_dynasties(given)):
        raise UsageError(f"--dynasty {given} is not one that medner knows. Write it as 宋 or 清.")
    return [dynasty.name for dynasty in dynasties]

"""Names as users type them: in either script, and perhaps not quite right."""

from collections.abc import Sequence
from difflib import get_close_matches

from medner.errors import UsageError
from medner.exports.database import Database
from medner.folding import fold_terms

_NEAREST = 8


def titles_of(database: Database, given: Sequence[str]) -> list[str]:
    """The books' own spellings of some titles."""
    known = "SELECT title FROM books UNION SELECT title FROM book_documents ORDER BY 1"
    titles = {row["title"]: folded(row["title"]) for row in database.rows(known)}
    for title in given:
        if folded(title) not in titles.values():
            raise unknown(f"There is no book {title}", title, [*titles])
    return [title for title in titles if titles[title] in map(folded, given)]


def unknown(problem: str, given: str, known: list[str]) -> UsageError:
    """With the nearest of `known`. Of two that are as near, the earlier comes first."""
    term = folded(given)
    alike = get_close_matches(term, known, n=200, cutoff=0.3)
    nearest = sorted(alike, key=lambda other: (-len({*other} & {*term}), known.index(other)))
    offer = "The nearest are" if nearest else "Some that there are:"
    return UsageError(f"{problem}. {offer} {'、'.join((nearest or known)[:_NEAREST]) or 'none'}.")


def folded(term: str) -> str:
    return fold_terms([term.strip().strip("《》")])[0].as_py()

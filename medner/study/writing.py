"""Writes a study's tables as CSV, and its page."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

import jinja2

from medner.exports.csv_files import write_csv
from medner.exports.database import Database, open_database
from medner.exports.publishing import new_folder
from medner.study.selection import Question, choose
from medner.study.tables import DEFINITIONS, QUERIES, add_passages
from medner.tables.output import open_output

_SHOWN = {"terms": 40, "dynasties": 20, "herbs": 20, "pairs": 20, "compositions": 15}
_LISTED_PRESCRIPTIONS = 100


def write_study(folder: str | Path, question: Question, *, out: str | Path) -> int:
    """Do what `medner study` does. Returns the number of prescriptions."""
    output = open_output(folder)
    with (
        new_folder(Path(out), kind="study") as draft,
        open_database(output, scratch=draft.parent) as database,
    ):
        choose(database, question)
        add_passages(database)
        database.execute(DEFINITIONS)
        for name, query in QUERIES.items():
            database.execute(f"CREATE TABLE result_{name} AS {query}")
            write_csv(database, f"FROM result_{name}", path := draft / f"{name}.csv")
            path.write_bytes(BOM_UTF8 + path.read_bytes())  # Without it, Excel garbles Chinese.
        page = _template().render(_contents(database), question=question)
        (draft / "index.html").write_text(page, "utf-8")
        return database.count("chosen")


def _contents(database: Database) -> dict[str, Any]:
    shown = _SHOWN | {"prescriptions": _LISTED_PRESCRIPTIONS}
    contents: dict[str, Any] = {
        name: [*database.rows(f"FROM result_{name} LIMIT {limit}")] for name, limit in shown.items()
    }
    herbs = [row["herb"] for row in contents["herbs"]]
    by_dynasty = database.rows("FROM result_herbs_by_dynasty WHERE herb IN $herbs", herbs=herbs)
    grams = "SELECT herb, median(grams) AS grams FROM members WHERE herb IN $herbs GROUP BY 1"
    return contents | {
        "totals": {name: database.count(f"result_{name}") for name in QUERIES},
        "shares": {(row["herb"], row["dynasty"]): row["share"] for row in by_dynasty},
        "grams": {row["herb"]: row["grams"] for row in database.rows(grams, herbs=herbs)},
        "doubtful_books": [
            row["title"]
            for row in database.rows(
                "SELECT DISTINCT title FROM chosen WHERE dynasty_conflict ORDER BY 1"
            )
        ],
    }


def _template() -> jinja2.Template:
    source = Path(__file__).with_name("page.html").read_text("utf-8")
    return jinja2.Template(
        source,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )

"""CSV that a database loads, and that a spreadsheet shows as text."""

from collections.abc import Mapping
from pathlib import Path

from medner.exports.database import Database, quote

# Numbers and results such as ++ can't compute anything, so they stay as they are.
_AS_TEXT = r"""
CREATE OR REPLACE MACRO as_text(cell) AS replace(
    CASE WHEN regexp_matches(cell, '^[''\s]*[-+=@]')
        AND NOT regexp_full_match(cell, '[-+]+|[-+][0-9.]+')
    THEN '''' || cell ELSE cell END,
    chr(0), ' ')
"""


def write_csv(
    database: Database, query: str, path: Path, *, headers: Mapping[str, str] | None = None
) -> None:
    """Lists are joined by `;`. `headers` renames columns."""
    cells = (
        f'{_cell(f"source.{name}", sql_type)} AS "{(headers or {}).get(name, name)}"'
        for name, sql_type in database.types(query).items()
    )
    database.execute(_AS_TEXT)
    options = f"HEADER, TIMESTAMPFORMAT {quote('%Y-%m-%dT%H:%M:%S')}"
    database.copy(f"SELECT {', '.join(cells)} FROM ({query}) AS source", path, options=options)


def _cell(column: str, sql_type: str) -> str:
    if sql_type == "VARCHAR[]":
        items = f"[replace(item, ';', '；') FOR item IN {column}]"
        return f"as_text(nullif(array_to_string({items}, ';'), ''))"
    return f"as_text({column})" if sql_type == "VARCHAR" else column

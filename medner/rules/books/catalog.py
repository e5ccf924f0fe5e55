"""A user's catalog, which corrects what books say of their title, author and date."""

import re
from dataclasses import replace
from pathlib import Path, PurePath

import pyarrow as pa

from medner.batch import Batch
from medner.errors import UsageError
from medner.folding import fold_terms
from medner.rules.books.periods import read_dynasty, read_years
from medner.sources.columns import name_key
from medner.sources.rows import read_rows

_COLUMNS = {
    "book": ("book", "file", "source", "文件"),
    "title": ("title", "书名"),
    "author": ("author", "作者"),
    "dynasty": ("dynasty", "朝代"),
    "year_from": ("year_from", "year", "年份"),
    "year_to": ("year_to",),
}
_THOUSANDS = re.compile(r"(?<=^\d)[,\s']+(?=\d{3}\b)")
_BROKEN_NUMBER = re.compile(r"\d[.,\s]\d")
_COLUMN_OF = {name_key(name): column for column, names in _COLUMNS.items() for name in names}


class Catalog:
    """A line is for the book whose file or title is under `book`, or else under `title`."""

    def __init__(self, path: Path) -> None:
        self._lines: dict[str, dict[str, str]] = {}
        header: list[str | None] = []
        for row in read_rows(path, names=_COLUMN_OF):
            columns = [_COLUMN_OF.get(name_key(_key(cell))) for cell in row.cells]
            if {"book", "title"} & set(columns):
                header = columns
            elif header:
                given = {c: cell.strip() for c, cell in zip(header, row.cells, strict=False) if c}
                self._add(given, f"The catalog {path}, line {row.line}")
        if not header:
            raise UsageError(
                f"The catalog {path} needs a header with some of {', '.join(_COLUMNS)}."
            )

    def correct(self, batch: Batch) -> Batch:
        documents = batch.documents
        titles, meta = documents["title"].to_pylist(), documents["meta"].to_pylist()
        for row, source in enumerate(documents["source"].to_pylist()):
            if batch.is_tcm[row] and (line := self._line_for(PurePath(source or ""), titles[row])):
                titles[row] = line.get("title", titles[row])
                facts = dict(meta[row] or ()) | {k: v for k, v in line.items() if k != "title"}
                meta[row] = [*facts.items()]
        for name, values in {"title": titles, "meta": meta}.items():
            column = pa.array(values, documents[name].type)
            documents = documents.set_column(documents.column_names.index(name), name, column)
        return replace(batch, documents=documents)

    def _line_for(self, file: PurePath, title: str | None) -> dict[str, str] | None:
        keys = map(_key, (str(file), file.name, file.stem, title or "", file.parent.name))
        return next((self._lines[key] for key in keys if key in self._lines), None)

    def _add(self, given: dict[str, str], place: str) -> None:
        if not (book := given.get("book") or given.get("title")):
            raise UsageError(f"{place}: it names no book.")
        if given.get("dynasty") and not read_dynasty(given["dynasty"]):
            raise UsageError(f"{place}: the dynasty is not one that medner knows, such as 宋.")
        years = [_years(given[end]) for end in ("year_from", "year_to") if given.get(end)]
        if None in years:
            raise UsageError(
                f"{place}: a year must be a whole number, negative before the common era."
            )
        line = {name: given[name] for name in ("title", "author", "dynasty") if given.get(name)}
        if spanned := [year for pair in years if pair for year in pair]:
            line["year"] = f"{min(spanned)} to {max(spanned)}"
        self._lines[_key(book)] = line


def _years(cell: str) -> tuple[int, int] | None:
    """A spreadsheet may have saved 1700 as 1700.0 or 1,700."""
    try:
        year = float(_THOUSANDS.sub("", cell))
    except ValueError:
        return None if _BROKEN_NUMBER.search(cell) else read_years(cell)
    return read_years(f"{year:.0f}") if year.is_integer() else None


def _key(name: str) -> str:
    return fold_terms([name.strip().strip("《》")])[0].as_py()

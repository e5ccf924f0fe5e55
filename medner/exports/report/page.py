"""From a run's output to the report: one file with a sample, or a folder with the full edition."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import jinja2

from medner.errors import UsageError
from medner.exports.database import Database, open_database
from medner.exports.markup import TEMPLATES, Row, hue
from medner.exports.publishing import new_file, new_folder
from medner.exports.report import facts
from medner.exports.report.concepts import concept_shards
from medner.exports.report.counts import read_counts
from medner.exports.report.shards import Shard, item_shards
from medner.exports.report.shelf import Item, make_shelf, place_terms, sampled_shelf, whole_shelf
from medner.exports.report.words import both_languages, interface_words, other_scripts, share
from medner.tables.output import open_output

_MOST_BYTES = 8_000_000
_SAMPLE_SCALES = (1, 1 / 2, 1 / 4, 1 / 16, 1 / 256, 0)
_SCRIPTS = ("base.js", "marks.js", "corrections.js", "reader.js", "search.js", "routes.js")


def write_report(
    folder: str | Path, *, out: str | Path, counts_only: bool = False, patients: Sequence[str] = ()
) -> bool:
    """Do what `medner report` does. Returns whether the result may hold patient text."""
    out, output = Path(out), open_output(folder)
    is_file = out.suffix.lower() in (".html", ".htm")
    with (
        new_file(out) if is_file else new_folder(out, kind="edition") as draft,
        open_database(output, scratch=draft.parent) as database,
    ):
        if patients:
            _keep_patients(database, patients)
        page = draft if is_file else draft / "index.html"
        report = _Report(database, counts_only=counts_only, is_partial=bool(patients))
        if counts_only:
            page.write_text(report.html({}), "utf-8")
        elif is_file:
            report.write_sample(page)
        else:
            report.write_edition(page)
    return report.is_confidential


def _keep_patients(database: Database, patients: Sequence[str]) -> None:
    database.keep_documents("patient_id IN $ids OR doc_id IN $ids", ids=[*patients])
    found = {
        id
        for row in database.rows("SELECT doc_id, patient_id FROM documents")
        for id in row.values()
    }
    if unknown := [number for number, id in enumerate(patients, 1) if id not in found]:
        raise UsageError(
            f"{len(unknown)} of the ids are no patient's or document's in this output. "
            f"The first is number {unknown[0]} of the list."
        )
    database.execute("CREATE OR REPLACE VIEW rejects AS FROM no_rejects")  # They are of others.


class _Report:
    def __init__(self, database: Database, *, counts_only: bool, is_partial: bool) -> None:
        self._database = database
        self._counts = read_counts(database, counts_only=counts_only)
        tables = ("documents", "entities", "relations", "rejects")
        self._totals = {table: database.count(table) for table in tables}
        only_books = self._totals["documents"] == database.count("book_documents")
        self.is_confidential = not (counts_only or (only_books and not self._totals["rejects"]))
        self._counts_only, self._is_partial = counts_only, is_partial
        if not counts_only:
            make_shelf(database)
            database.execute(facts.DEFINITIONS)

    def write_sample(self, page: Path) -> None:
        for scale in _SAMPLE_SCALES:
            items = sampled_shelf(self._database, scale=scale)
            listed = self._listed(items)
            shards = [*self._shards(items, is_edition=False)]
            embedded = {name: _as_json(content) for name, content in shards}
            if page.write_bytes(self.html(listed, embedded=embedded).encode()) <= _MOST_BYTES:
                return

    def write_edition(self, page: Path) -> None:
        """A page from a disk may load scripts, but no other data. So each shard is a script."""
        items = whole_shelf(self._database)
        page.write_text(self.html(self._listed(items), is_edition=True), "utf-8")
        (data := page.with_name("data")).mkdir()
        for name, content in self._shards(items, is_edition=True):
            (data / f"{name}.js").write_text(f'arrive("{name}",{_as_json(content)})', "utf-8")

    def html(
        self,
        listed: dict[str, list[Row]],
        *,
        is_edition: bool = False,
        embedded: dict[str, str] | None = None,
    ) -> str:
        names = ["language.js", *(() if self._counts_only else _SCRIPTS)]
        script = "".join((TEMPLATES / "scripts" / name).read_text("utf-8") for name in names)
        manifest = self._database.output.manifest
        return _template().render(
            self._counts | listed,
            totals=self._totals,
            manifest=manifest,
            before=None if self._is_partial else manifest.previous,
            counts_only=self._counts_only,
            confidential=self.is_confidential,
            is_edition=is_edition,
            embedded=embedded or {},
            script=script,
            # The page's security policy lets no other script in it run.
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )

    def _listed(self, items: list[Item]) -> dict[str, list[Row]]:
        columns = {"concepts": "e.concept_id", "terms": "if(e.concept_id IS NULL, term, NULL)"}
        return {
            name: place_terms(self._database, items, self._counts[name], column)
            for name, column in columns.items()
        }

    def _shards(self, items: list[Item], *, is_edition: bool) -> Iterator[Shard]:
        index = {
            "isEdition": is_edition,
            "items": [item.summary() for item in items],
            "patients": self._database.count("(SELECT DISTINCT key FROM shelf WHERE NOT is_book)"),
            "types": {row["type"]: hue(row["type"]) for row in self._counts["types"]},
            "words": interface_words(),
            "scripts": other_scripts(),
        }
        yield "index", index
        yield from item_shards(self._database, items)
        if is_edition:
            yield from concept_shards(self._database, items)


def _as_json(content: Any) -> str:
    """No text can end the script element that it stands in."""
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"hue": hue, "number": "{:,}".format}
    return environment.get_template("report.html", globals={"say": both_languages, "share": share})

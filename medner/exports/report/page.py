"""From a run's output to the report's one file."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import jinja2

from medner.errors import UsageError
from medner.exports.database import open_database
from medner.exports.markup import TEMPLATES, hue
from medner.exports.publishing import new_file
from medner.exports.report.counts import read_counts
from medner.exports.report.network import lay_out
from medner.exports.report.sample import read_sample
from medner.tables.output import open_output

_MOST_BYTES = 8_000_000
_SAMPLE_SCALES = (1, 1 / 2, 1 / 4, 1 / 16, 1 / 256, 0)


def write_report(folder: str | Path, *, out: str | Path, counts_only: bool = False) -> bool:
    """Do what `medner report` does. Returns whether the page may hold patient text."""
    if Path(out).suffix.lower() not in (".html", ".htm"):  # a slip must not overwrite an input
        raise UsageError(f"--out {out} is not an HTML file. Give a name that ends in .html.")
    output = open_output(folder)
    with new_file(Path(out)) as draft, open_database(output, scratch=draft.parent) as database:
        counts = read_counts(database, counts_only=counts_only)
        only_books = (
            database.count("documents") == database.count("book_documents") and not counts["causes"]
        )
        confidential = not (counts_only or only_books)
        for scale in _SAMPLE_SCALES:
            page = _template().render(
                counts,
                manifest=output.manifest,
                sample=[] if counts_only else read_sample(database, scale=scale),
                counts_only=counts_only,
                confidential=confidential,
            )
            if draft.write_bytes(page.encode()) <= _MOST_BYTES:
                break
    return confidential


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"hue": hue, "number": "{:,}".format, "lay_out": lay_out}
    # The page's security policy lets only the script with this hash run.
    script = (TEMPLATES / "report.js").read_text("utf-8")
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    return environment.get_template(
        "report.html", globals={"script": script, "script_hash": script_hash}
    )

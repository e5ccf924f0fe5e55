"""The NOTE_NLP table of OMOP CDM 5.4."""

from importlib.metadata import version
from itertools import count
from pathlib import Path

from medner.exports.csv_files import write_csv
from medner.exports.database import Database, quote

_IDS = 2**31 - 1

_NOTES = """
CREATE TABLE notes AS
SELECT doc_id, source, record_id,
    if($keyed AND try_cast(record_id AS INTEGER)::VARCHAR = record_id, record_id, NULL)::INTEGER
    AS own_id
FROM documents
"""
# Beside the hospital's own ids ours are negative, so that they can't join another patient's note.
_NOTE_IDS = """
CREATE VIEW note_ids AS
SELECT doc_id, source, record_id,
    coalesce(own_id, id * if(EXISTS (FROM notes WHERE own_id IS NOT NULL), -1, 1)) AS note_id
FROM notes LEFT JOIN doc_id_map ON key = doc_id
"""
# In pieces, because finding a character in a book's text takes a scan from its start.
_SNIPPETS = """
CREATE VIEW pieces AS
SELECT doc_id, number,
    concat(piece, lead(piece) OVER (PARTITION BY doc_id ORDER BY number)) AS piece
FROM (
    SELECT doc_id, unnest(range(len(cut))) AS number, unnest(cut) AS piece
    FROM (SELECT doc_id, regexp_extract_all(text, '(?s).{1,100}') AS cut FROM documents)
);
CREATE VIEW snippets AS
SELECT * EXCLUDE (piece), substr(piece, first % 100 + 1, 100) AS snippet
FROM (SELECT *, greatest(start_char - 40, 0) AS first, first // 100 AS number FROM entities)
JOIN pieces USING (doc_id, number)
"""
_NO_SNIPPETS = "CREATE VIEW snippets AS SELECT *, NULL::VARCHAR AS snippet FROM entities"
# Strings are cut one short of the standard's length, for the apostrophe before a formula.
_NOTE_NLP = """
SELECT id AS note_nlp_id,
    note_id,
    0 AS section_concept_id,
    snippet,
    start_char::VARCHAR AS "offset",
    left(mention, 249) AS lexical_variant,
    coalesce(try_cast(regexp_extract(concept_id, '^OMOP:(\\d+)$', 1) AS INTEGER), 0)
        AS note_nlp_concept_id,
    0 AS note_nlp_source_concept_id,
    {system} AS nlp_system,
    {time}::DATE AS nlp_date,
    {time} AS nlp_datetime,
    if(affirmed(assertion, subject), 'Y', 'N') AS term_exists,
    temporality AS term_temporal,
    left(concat_ws(';', {modifiers}), 2000) AS term_modifiers
FROM snippets JOIN entity_id_map ON key = entity_id JOIN note_ids USING (doc_id)
ORDER BY note_id, start_char, note_nlp_id
"""
_MODIFIERS = (
    "type",
    "assertion",
    "subject",
    "concept_id",
    "concept_name",
    "value_text",
    "unit",
    "side",
    "event_date",
)


def write_omop(database: Database, folder: Path, *, earlier: Path, with_text: bool = False) -> None:
    """Ids that were given in the export at `earlier` are kept."""
    manifest = database.output.manifest
    database.execute(_NOTES, keyed=manifest.key is not None)
    for key, source in (("doc_id", "notes WHERE own_id IS NULL"), ("entity_id", "entities")):
        name = f"{key}_map"
        _number(database, f"SELECT {key} AS key FROM {source}", name, earlier / f"{name}.csv")
        query = f"SELECT key AS {key}, id FROM {name} ORDER BY id"
        write_csv(database, query, folder / f"{name}.csv")
    database.execute(_NOTE_IDS)
    database.execute(_SNIPPETS if with_text else _NO_SNIPPETS)
    note_nlp = _NOTE_NLP.format(
        system=quote(f"medner {version('medner')}"),
        time=f"TIMESTAMP '{manifest.finished:%Y-%m-%d %H:%M:%S}'",
        modifiers=", ".join(
            f"'{name}=' || replace({name}::VARCHAR, ';', '；')" for name in _MODIFIERS
        ),
    )
    write_csv(database, note_nlp, folder / "NOTE_NLP.csv")
    notes = "SELECT note_id, doc_id, source, record_id FROM note_ids ORDER BY ALL"
    write_csv(database, notes, folder / "notes.csv")


def _number(database: Database, keys: str, table: str, earlier: Path) -> None:
    """Fill `table` with a distinct, positive 32-bit id for each key. No id is ever given twice.

    An id is its key's hash. Where that is taken, the key is hashed again.
    """
    database.execute(f"CREATE TABLE {table} (key VARCHAR, id INTEGER)")
    if earlier.exists():
        database.execute(f"COPY {table} FROM {quote(str(earlier))} (HEADER, AUTO_DETECT false)")
    for attempt in count():
        database.execute(
            f"CREATE OR REPLACE TABLE waiting AS FROM ({keys}) ANTI JOIN {table} USING (key)"
        )
        if not database.count("waiting"):
            return
        database.execute(f"""
            INSERT INTO {table}
            SELECT key, id
            FROM (SELECT key, md5_number_lower(key || '#{attempt}') % {_IDS} + 1 AS id FROM waiting)
            ANTI JOIN {table} USING (id)
            QUALIFY row_number() OVER (PARTITION BY id ORDER BY key) = 1
        """)
        keys = "FROM waiting"

import duckdb
import pytest

from medner.exports import omop
from medner.exports.export import export
from tests.exports.outputs import AWKWARD, Rows, sample_rows

NOTE_NLP = """
CREATE TABLE note_nlp (
    note_nlp_id integer PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer,
    snippet varchar CHECK (length(snippet) <= 250), "offset" varchar,
    lexical_variant varchar NOT NULL CHECK (length(lexical_variant) <= 250),
    note_nlp_concept_id integer, note_nlp_source_concept_id integer, nlp_system varchar,
    nlp_date date NOT NULL, nlp_datetime timestamp,
    term_exists varchar CHECK (length(term_exists) = 1), term_temporal varchar,
    term_modifiers varchar CHECK (length(term_modifiers) <= 2000)
)
"""


@pytest.fixture
def exported(tmp_path):
    """Exports rows, loads them with the standard's types, and gives a function for queries."""

    def exported(rows, key=None, **options):
        export(rows.write(tmp_path / "run", key), to="omop", out=tmp_path / "cdm", **options)
        database = duckdb.connect()
        database.execute(NOTE_NLP)
        path = tmp_path / "cdm" / "NOTE_NLP.csv"
        database.execute(f"COPY note_nlp FROM '{path}' (HEADER, AUTO_DETECT false)")
        assert (
            path.read_text("utf-8").split("\n")[0].split(",") == database.table("note_nlp").columns
        )
        return lambda query: database.execute(query).fetchall()

    return exported


def numbered(count, first=0):
    rows = Rows()
    for number in range(first, first + count):
        rows.document(f"d{number}", f"第{number}个")
        rows.entity(str(number), "x")
    return rows


def test_with_a_key_the_rows_join_the_hospitals_notes(exported, documented):
    ask = exported(sample_rows(), key="note_id")
    assert ask(*documented("pgsql")) == [(11,)]
    columns = 'lexical_variant, "offset", term_exists, note_nlp_concept_id, snippet'
    assert sorted(ask(f"SELECT {columns} FROM note_nlp WHERE note_id = 11")) == [
        ("糖尿病", "1", "Y", 0, None),
        ("肺癌", "16", "N", 0, None),
        ("胸", "7", "Y", 0, None),
        ("胸痛", "7", "N", 77670, None),
        ("高血压", "12", "N", 0, None),
    ]
    assert (f"'{AWKWARD}",) in ask("SELECT lexical_variant FROM note_nlp WHERE note_id = 13")
    assert ask("SELECT count(DISTINCT note_id) FROM note_nlp WHERE note_id < 0") == [(2,)]


def test_without_a_key_record_ids_are_not_taken_for_note_ids(exported):
    assert exported(sample_rows())("SELECT min(note_id) > 14 FROM note_nlp") == [(True,)]


def test_ids_that_collide_stay_distinct_and_stable_as_the_output_changes(exported, monkeypatch):
    monkeypatch.setattr(omop, "_IDS", 60)
    query = "SELECT lexical_variant, note_id, note_nlp_id FROM note_nlp"
    before = set(exported(numbered(15))(query))
    after = set(exported(numbered(25, first=5))(query))
    assert len(before & after) == 10
    for column in zip(*(before | after), strict=True):
        assert len(set(column)) == 30


def test_snippets_and_long_mentions(exported):
    rows = Rows()
    text = "".join(chr(0x20000 + number) for number in range(700))
    rows.document("d", text)
    starts = (0, 139, 140, 400)
    for start in starts:
        rows.entity(text[start : start + 300], "x")
    ask = exported(rows, with_text=True)
    assert ask('SELECT snippet, lexical_variant FROM note_nlp ORDER BY "offset"::INT') == [
        (text[max(start - 40, 0) :][:100], text[start:][:249]) for start in starts
    ]

"""A file that has grown gives the same tables as if it had been read from the top."""

import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from medner.errors import UsageError
from medner.incremental.index import Index
from medner.incremental.scan import Scanner
from tests.runs import assert_same_as_clean_run, note, rows, run, tables, texts, write

FIRST = 50
HEADERS = {"log.jsonl": "", "log.csv": "id,text\n"}
IDS = {"doc_id", "entity_id", "relation_id", "head_id", "tail_id"}


@pytest.fixture(autouse=True)
def scanned(monkeypatch):
    """How many records each run has parsed. Files, samples and batches are small here."""
    monkeypatch.setattr("medner.incremental.scan._SHARD_BYTES", (2000, 2000))
    monkeypatch.setattr("medner.incremental.bookmarks.SAMPLE_RECORDS", 40)
    monkeypatch.setattr("medner.incremental.index._BATCH_ROWS", 16)
    counts, results = [], Scanner.results

    def counted(*arguments):
        scan = results(*arguments)
        counts.append(len(scan.entries))
        return scan

    monkeypatch.setattr(Scanner, "results", counted)
    return counts


def line(path, record_id, number):
    if path.suffix == ".csv":
        return f'{record_id},"{note(number)}"\n'
    return json.dumps({"id": str(record_id), "text": note(number)}, ensure_ascii=False) + "\n"


def lines(path, numbers, *, has_ids=True):
    return "".join(line(path, number if has_ids else "", number) for number in numbers)


def start(path, **options):
    return write(path, HEADERS[path.name] + lines(path, range(FIRST), **options))


def append(path, text, encoding="utf-8"):
    with path.open("ab") as file:
        file.write(text.encode(encoding))


def forget_bookmarks(out):
    for path in out.glob("_state/bookmarks-*"):
        path.unlink()


@pytest.mark.parametrize(
    ("name", "encoding", "options"),
    [("log.jsonl", "utf-8", {}), ("log.csv", "gb18030", {}), ("log.csv", "utf-8", {"key": "id"})],
)
def test_only_the_appended_records_are_read_or_loaded(
    archive, out, scanned, monkeypatch, name, encoding, options
):
    path = start(archive / name)
    path.write_bytes(path.read_text("utf-8").encode(encoding))
    run(archive, out, **options)
    run(archive, out, **options)
    loaded, load = [], Index.load
    monkeypatch.setattr(Index, "load", lambda *a: loaded.append(len(a[0])) or load(*a))
    for night in (1, 2):
        append(path, lines(path, [1000 * night, 1000 * night + 1]), encoding)
        counts = run(archive, out, **options)
        assert (counts.read, counts.new) == (FIRST + 2 * night, 2)
    assert (scanned, max(loaded)) == ([FIRST, 0, 2, 2], 2)
    assert_same_as_clean_run(archive, out, **options)


@pytest.mark.parametrize("has_ids", [True, False])
def test_an_appended_repeat_is_numbered_after_the_record_above(archive, out, scanned, has_ids):
    path = start(archive / "log.jsonl", has_ids=has_ids)
    run(archive, out)
    append(path, lines(path, [5, 1000], has_ids=has_ids))
    assert (run(archive, out).new, scanned[-1]) == (2, 2)
    assert_same_as_clean_run(archive, out)


def test_an_edit_above_the_bookmark_is_seen(archive, out):
    path = start(archive / "log.jsonl")
    run(archive, out)
    write(path, path.read_text("utf-8").replace("25天", "26天") + lines(path, [1000]))
    counts = run(archive, out)
    assert (counts.new, counts.edited) == (1, 1)
    assert_same_as_clean_run(archive, out)


def test_a_last_line_without_its_end_may_go_on(archive, out):
    path = start(archive / "log.csv")
    append(path, "1000,咳嗽")
    run(archive, out)
    append(path, "三天。\n")
    assert run(archive, out).edited == 1
    assert_same_as_clean_run(archive, out)


@pytest.mark.parametrize("name", HEADERS)
def test_a_cut_off_record_is_rejected_by_its_line_until_it_is_whole(archive, out, name):
    path = start(archive / name)
    run(archive, out)
    last = line(path, 1000, 1000)
    for piece, rejected in ((last[:-12], 1), (last[-12:], 0)):
        append(path, piece)
        assert run(archive, out).rejected == rejected
        assert_same_as_clean_run(archive, out)


def test_other_options_apply_to_the_records_above_too(archive, out):
    path = start(archive / "log.csv")
    run(archive, out)
    append(path, lines(path, [1000]))
    run(archive, out, patient_column="id", replace=True)
    assert all(row["patient_id"] for row in rows(out, "documents"))


def test_new_records_may_change_the_text_columns_of_a_short_file(archive, out):
    path = write(archive / "log.jsonl", [{"主诉": note(n) * 9} for n in range(30)])
    run(archive, out)
    append(path, json.dumps({"主诉": note(30), "现病史": note(31)}) + "\n")
    run(archive, out, replace=True)
    assert_same_as_clean_run(archive, out)


def test_a_file_that_grows_while_it_is_read_gets_no_bookmark(archive, out, monkeypatch):
    path, scan = start(archive / "log.jsonl"), Scanner.scan

    def growing(scanner, shard):
        if shard.endswith("/0"):
            append(path, lines(path, [1000]))
        scan(scanner, shard)

    with monkeypatch.context() as patch:
        patch.setattr(Scanner, "scan", growing)
        run(archive, out)
    run(archive, out)
    assert_same_as_clean_run(archive, out)


def test_a_key_above_the_bookmark_gets_the_files_new_time(archive, out):
    path = start(archive / "log.jsonl")
    os.utime(path, (1000, 1000))
    run(archive, out, key="id")
    append(path, lines(path, [1000]))
    run(archive, out, key="id")
    os.utime(write(archive / "older.jsonl", line(path, 7, 2000)), (2000, 2000))
    assert run(archive, out, key="id").superseded == 1
    assert note(7) in texts(out)


def test_files_that_grew_together_still_know_their_rows_places(archive, out):
    paths = [start(archive / name, has_ids=False) for name in HEADERS]
    run(archive, out)
    for path in paths:
        append(path, lines(path, [1000], has_ids=False))
    run(archive, out)
    for path in paths:
        write(path, path.read_text("utf-8").replace("1000天", "1001天"))
    assert run(archive, out).edited == 2


def outcome(path, out, options):
    try:
        return run(path, out, **options).model_dump(exclude={"seconds"})
    except UsageError as error:
        return str(error)


def contents(out):
    """The tables without ids: those of repeated records depend on which of them came first."""
    return {
        table: sorted(repr([row[name] for name in row if name not in IDS]) for row in held)
        for table, held in tables(out).items()
    }


numbers = st.sampled_from([3, 25, FIRST - 1, *range(1000, 1006)])
appends = st.tuples(st.just("append"), st.lists(st.tuples(numbers, numbers), max_size=3))
changes = st.one_of(
    appends,
    st.tuples(st.just("append"), st.integers(2000, 2999).map(lambda n: [(n, n)])),
    st.tuples(st.just("edit"), numbers),
    st.tuples(st.just("drop"), st.integers(1, 3)),
    st.tuples(st.just("cut"), st.integers(1, 20)),
)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=8,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    name=st.sampled_from(list(HEADERS)),
    has_ids=st.booleans(),
    options=st.sampled_from([{}, {"prune": True}, {"append": True}, {"key": "id"}]),
    history=st.lists(changes, min_size=2, max_size=4),
)
def test_any_history_is_as_with_whole_reads_and_ends_as_a_clean_run(
    tmp_path_factory, name, has_ids, options, history
):
    folder = tmp_path_factory.mktemp("history")
    path, has_ids = folder / name, has_ids or "key" in options
    records = [(number, number) for number in range(FIRST)]

    def export(cut=0):
        body = "".join(line(path, key if has_ids else "", number) for key, number in records)
        write(path, HEADERS[name] + body[: len(body) - cut])

    for change, value in [("cut", 0), *history]:
        if change == "append":
            records += value
        elif change == "edit":
            records = [(key, number + 5000 * (key == value)) for key, number in records]
        elif change == "drop":
            del records[-value:]
        export(cut=value if change == "cut" else 0)
        forget_bookmarks(folder / "whole")
        assert outcome(path, folder / "out", options) == outcome(path, folder / "whole", options)
    assert tables(folder / "out") == tables(folder / "whole")

    export()
    mirror = {"replace": True, "force_prune": True, "key": options.get("key")}
    for out in ("out", "clean"):
        run(path, folder / out, **mirror)
    assert contents(folder / "out") == contents(folder / "clean")

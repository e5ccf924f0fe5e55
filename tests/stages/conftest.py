import pytest

from tests.runs import note, run, tables, write


@pytest.fixture(scope="session")
def large_archive(tmp_path_factory):
    """Enough text for three shards. Most of it is blank, which is quick to do."""
    folder = tmp_path_factory.mktemp("archive")
    for name in range(3):
        numbers = range(20 * name, 20 * name + 20)
        records = [{"id": str(number), "text": note(number) + " " * 10_000} for number in numbers]
        write(folder / f"{name}.jsonl", records)
    return folder


@pytest.fixture(scope="session")
def clean_tables(large_archive, tmp_path_factory):
    out = tmp_path_factory.mktemp("clean")
    run(large_archive, out)
    return tables(out)

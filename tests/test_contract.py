from pathlib import Path

from medner.contract import contracts, export

PUBLISHED = Path(__file__).parents[1] / "schemas"


def files_in(folder):
    return {path.name: path.read_text("utf-8") for path in folder.glob("*.json")}


def test_the_published_schemas_match_the_code():
    assert files_in(PUBLISHED) == contracts(), "Run `make schemas`."


def test_export_writes_every_contract(tmp_path):
    export(tmp_path / "schemas")
    assert files_in(tmp_path / "schemas").keys() >= {"entities.json", "job.schema.json"}

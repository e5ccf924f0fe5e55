import pytest

from medner.ontology.catalog import load_ontology


@pytest.fixture(scope="session")
def starter():
    return load_ontology()


@pytest.fixture
def table(tmp_path):
    """Writes rows, whose cells are set apart by spaces and empty as `-`, and gives the path."""

    def write(*rows, name="own", header="concept_id type name synonyms parent_id"):
        path = tmp_path / f"{name}.tsv"
        lines = ("\t".join("" if c == "-" else c for c in row.split()) for row in (header, *rows))
        path.write_text("\n".join(lines), "utf-8")
        return path

    return write

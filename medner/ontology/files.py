"""A user's ontology file, read by its format."""

from pathlib import Path

import pyarrow as pa

from medner.ontology.concepts import make_concepts, read_bundled_table


def read_concepts(path: Path) -> pa.Table:
    table = read_bundled_table(path)
    return make_concepts({n: table[n].combine_chunks() for n in table.column_names}, path.stem)

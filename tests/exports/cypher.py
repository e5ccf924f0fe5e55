"""Loads neo4j-admin's files into an embedded Cypher database, going by their headers alone."""

import re
from itertools import product

import ladybug
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

TYPES = {
    "int": (pa.int32(), "INT32"),
    "long": (pa.int64(), "INT64"),
    "float": (pa.float32(), "FLOAT"),
    "double": (pa.float64(), "DOUBLE"),
    "date": (pa.date32(), "DATE"),
    "localdatetime": (pa.timestamp("us"), "TIMESTAMP"),
    "string[]": (pa.list_(pa.string()), "STRING[]"),
}


def load(folder):
    """A function that answers queries. A duplicate node or a dangling edge fails the load."""
    graph = ladybug.Connection(ladybug.Database(buffer_pool_size=2**29, max_db_size=2**31))
    script = (folder / "import.sh").read_text()
    spaces = {}
    for name in re.findall(r"--nodes=(\S+)", script):
        table, declared, header = _read(folder / name)
        label = name.removesuffix("s.csv").title()
        assert set(table[":LABEL"].to_pylist()) <= {label}
        graph.execute(f"CREATE NODE TABLE {label} ({', '.join(declared)}, PRIMARY KEY (id))")
        graph.execute(f"COPY {label} FROM $rows", {"rows": table.drop_columns(":LABEL")})
        spaces.setdefault(_space(header[0]), {})[label] = table["id"]
    for name in re.findall(r"--relationships=(\S+)", script):
        table, declared, header = _read(folder / name)
        kind = name.removesuffix(".csv").upper()
        assert set(table[":TYPE"].to_pylist()) <= {kind}
        heads, tails = (spaces[_space(field)] for field in header[:2])
        pairs = [f"FROM {head} TO {tail}" for head, tail in product(heads, tails)]
        graph.execute(f"CREATE REL TABLE `{kind}` ({', '.join(pairs + declared)})")
        loaded = 0
        for head, tail in product(heads, tails):
            fits = pc.and_(pc.is_in(table[0], heads[head]), pc.is_in(table[1], tails[tail]))
            if rows := table.filter(fits).drop_columns(":TYPE"):
                copy = f"COPY `{kind}` FROM $rows (from='{head}', to='{tail}')"
                graph.execute(copy, {"rows": rows})
                loaded += len(rows)
        assert loaded == len(table)
    return lambda query: sorted(graph.execute(query).get_all(), key=str)


def _read(path):
    with path.open(encoding="utf-8") as file:
        header = file.readline().rstrip().split(",")
    table = csv.read_csv(
        path,
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(
            column_types=dict.fromkeys(header, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    columns, declared = {}, []
    for field in header:
        name, _, kind = field.partition(":")
        arrow_type, cypher_type = TYPES.get(kind, (pa.string(), "STRING"))
        values = pc.split_pattern(table[field], ";") if kind.endswith("[]") else table[field]
        columns[name or field] = values.cast(arrow_type)
        declared += [f"`{name}` {cypher_type}"] * bool(name)
    return pa.table(columns), declared, header


def _space(field):
    return re.fullmatch(r"\w*:(?:START_|END_)?ID\((\w+)\)", field)[1]

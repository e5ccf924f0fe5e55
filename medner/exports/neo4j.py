"""The graph as CSV files for `neo4j-admin database import`, with the command that loads them."""

from collections.abc import Mapping
from pathlib import Path

from medner.exports.csv_files import write_csv
from medner.exports.database import Database
from medner.exports.graph import build_graph

_TYPES = {
    "VARCHAR": "",
    "VARCHAR[]": ":string[]",
    "INTEGER": ":int",
    "BIGINT": ":long",
    "FLOAT": ":float",
    "DOUBLE": ":double",
    "DATE": ":date",
    "TIMESTAMP": ":localdatetime",
}
_SCRIPT = """\
#!/bin/sh
# Loads this folder into a Neo4j database: sh import.sh [DATABASE] [FLAGS OF neo4j-admin...]
# Run it as Neo4j's own user. A database that has been started needs --overwrite-destination.
cd "$(dirname "$0")" || exit
database=neo4j
case "${1:--}" in -*) ;; *) database=$1; shift ;; esac
exec neo4j-admin database import full "$database" "$@" \\
  --multiline-fields=true \\
  --read-buffer-size=64m \\
  """


def write_neo4j(
    database: Database,
    folder: Path,
    *,
    with_text: bool = False,
    with_meta: bool = False,
    no_mentions: bool = False,
) -> None:
    graph = build_graph(database, with_text=with_text, with_meta=with_meta, no_mentions=no_mentions)
    arguments = []
    for label, space, query in graph.nodes:
        path = folder / f"{label.lower()}s.csv"
        _write(database, query, path, ("LABEL", label), {"id": f"id:ID({space})"})
        arguments.append(f"--nodes={path.name}")
    for edge_type, head_space, tail_space, query in graph.edges:
        path = folder / f"{edge_type.lower()}.csv"
        ends = {"head": f":START_ID({head_space})", "tail": f":END_ID({tail_space})"}
        _write(database, query, path, ("TYPE", edge_type), ends)
        arguments.append(f"--relationships={path.name}")
    (folder / "import.sh").write_text(_SCRIPT + " \\\n  ".join(arguments) + "\n", "utf-8")


def _write(
    database: Database, query: str, path: Path, kind: tuple[str, str], ids: Mapping[str, str]
) -> None:
    field, name = kind
    headers = {column: column + _TYPES[t] for column, t in database.types(query).items()}
    headers |= {**ids, "kind": f":{field}"}
    write_csv(database, f"SELECT *, '{name}' AS kind FROM ({query})", path, headers=headers)

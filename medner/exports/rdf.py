"""The graph as Turtle or N-Triples, with SKOS for concepts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from medner.exports.database import Database, quote
from medner.exports.graph import Edges, Nodes, build_graph

SUFFIXES = (".ttl", ".nt")

_PREFIXES = {
    "medner": "urn:medner:schema:",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
_SKOS = {
    "Concept": "skos:Concept",
    "name": "skos:prefLabel",
    "synonyms": "skos:altLabel",
    "code": "skos:notation",
    "is_a": "skos:broader",
}
_XSD = {
    "INTEGER": "xsd:integer",
    "BIGINT": "xsd:integer",
    "FLOAT": "xsd:float",
    "DOUBLE": "xsd:double",
    "DATE": "xsd:date",
    "TIMESTAMP": "xsd:dateTime",
}
# A concept from an OWL or SKOS file keeps its own IRI.
_IRI = r"""
CREATE MACRO iri(space, id) AS '<' || if(
    space = 'entity' AND regexp_full_match(id, 'https?://[\w.-]+/[\w\p{Han}./~-]*(#[\w\p{Han}.-]*)?'),
    id,
    'urn:medner:' || space || ':' || replace(replace(url_encode(id), '%3A', ':'), '%2F', '/')
) || '>'
"""


def write_rdf(
    database: Database,
    path: Path,
    *,
    with_text: bool = False,
    with_meta: bool = False,
    no_mentions: bool = False,
) -> None:
    """`path` is a .ttl or .nt file, or a folder for graph.ttl."""
    path = path / "graph.ttl" if path.is_dir() else path
    graph = build_graph(database, with_text=with_text, with_meta=with_meta, no_mentions=no_mentions)
    database.execute(_IRI)
    syntax = _Syntax(database, turtle=path.suffix.lower() == ".ttl")
    queries = [*map(syntax.nodes, graph.nodes), *(q for e in graph.edges for q in syntax.edges(e))]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        if syntax.turtle:
            file.writelines(f"@prefix {name}: <{iri}> .\n" for name, iri in _PREFIXES.items())
        for query in queries:
            file.writelines(row["statements"] for row in database.rows(query))


@dataclass(frozen=True)
class _Syntax:
    """Writes SQL whose rows are RDF statements."""

    database: Database
    turtle: bool

    def nodes(self, nodes: Nodes) -> str:
        pairs = [quote(f"{self._name('rdf:type')} {self._term(nodes.label)}")]
        pairs += self._properties(self.database.types(nodes.query))
        return self._statements(nodes.query, _iri(nodes.space, "id"), pairs)

    def edges(self, edges: Edges) -> Iterator[str]:
        """A plain triple for each pair of nodes, and a reified one for each edge's properties."""
        predicate = self._term(edges.type.lower())
        head, tail = _iri(edges.head_space, "head"), _iri(edges.tail_space, "tail")
        # A mention asserts nothing: it may be a denial.
        if edges.type != "MENTIONS":
            ends = f"SELECT DISTINCT head, tail FROM ({edges.query}) ORDER BY ALL"
            yield self._statements(ends, head, [f"{quote(predicate + ' ')} || {tail}"])
        types = self.database.types(edges.query)
        if "id" in types:
            parts = {"rdf:subject": head, "rdf:predicate": quote(predicate), "rdf:object": tail}
            pairs = [f"{quote(self._name(name) + ' ')} || {sql}" for name, sql in parts.items()]
            pairs += self._properties(types)
            yield self._statements(edges.query, _iri(edges.type, "id"), pairs)

    def _statements(self, query: str, subject: str, pairs: Sequence[str]) -> str:
        """`pairs` give a predicate and an object on each line."""
        between = quote(" ;\n  ") if self.turtle else f"{quote(' .' + chr(10))} || node || ' '"
        lines = f"replace(concat_ws(chr(10), {', '.join(pairs)}), chr(10), {between})"
        return f"""
        SELECT node || ' ' || {lines} || ' .' || chr(10) AS statements
        FROM (SELECT {subject} AS node, * FROM ({query}))
        """

    def _properties(self, types: Mapping[str, str]) -> Iterator[str]:
        for column, sql_type in types.items():
            if column in ("id", "head", "tail"):
                continue
            if sql_type == "VARCHAR[]":
                pairs = f"[{self._pair(column, 'item', 'VARCHAR')} FOR item IN {column}]"
                yield f"nullif(array_to_string({pairs}, chr(10)), '')"
            else:
                yield self._pair(column, column, sql_type)

    def _pair(self, column: str, value: str, sql_type: str) -> str:
        if sql_type == "VARCHAR":
            # JSON escapes a string as RDF does.
            language = "@zh" if column in ("name", "synonyms") else ""
            literal = f"to_json({value})::VARCHAR || '{language}'"
        else:
            datatype = quote(f'"^^{self._name(_XSD[sql_type])}')
            literal = f"""'"' || replace({value}::VARCHAR, ' ', 'T') || {datatype}"""
        return f"{quote(self._term(column) + ' ')} || {literal}"

    def _term(self, name: str) -> str:
        return self._name(_SKOS.get(name, f"medner:{name}"))

    def _name(self, short: str) -> str:
        prefix, name = short.split(":")
        return short if self.turtle else f"<{_PREFIXES[prefix]}{name}>"


def _iri(space: str, column: str) -> str:
    return f"iri('{space.lower()}', {column})"

import pyoxigraph
import pytest

from medner.exports.export import export
from tests.exports.outputs import AWKWARD

PREFIXES = "PREFIX medner: <urn:medner:schema:> PREFIX skos: <http://www.w3.org/2004/02/skos/core#>"


def load(path):
    store = pyoxigraph.Store()
    store.load(path=path)
    return store


def ask(store, query):
    return sorted(tuple(term.value for term in row) for row in store.query(query))


@pytest.fixture(scope="module")
def store(output, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rdf")
    export(output, to="rdf", out=folder, with_text=True)
    return load(folder / "graph.ttl")


def test_the_documented_queries(store, documented):
    formulas, notes = (ask(store, query) for query in documented("sparql"))
    assert formulas == [("桂枝汤", "甲书", "头痛"), ("桂枝汤", "甲书", "恶寒")]
    assert notes == [("urn:medner:document:n1",)]


def test_n_triples_hold_the_same_graph_and_no_text_unless_asked(output, store, tmp_path):
    export(output, to="rdf", out=tmp_path / "graph.nt")
    triples = set(load(tmp_path / "graph.nt"))
    assert len(triples) == (tmp_path / "graph.nt").read_bytes().count(b"\n")
    extra = {quad.predicate.value.rpartition(":")[2] for quad in set(store) ^ triples}
    assert extra == {"text", "title", "characters"}


def test_text_stays_text(store):
    query = f"{PREFIXES} SELECT ?text {{ <urn:medner:document:n3> medner:text ?text }}"
    assert ask(store, query) == [(f"{AWKWARD}主诉：\r\n头痛",)]


def test_concepts_are_skos_and_keep_their_own_iris(store):
    concept = "?c a skos:Concept; skos:prefLabel"
    assert ask(store, f'{PREFIXES} SELECT ?c {{ {concept} "高血压"@zh }}') == [
        ("http://example.org/onto#高血压",)
    ]
    pattern = f'{concept} ?name; skos:altLabel "DM"@zh; skos:broader ?up'
    query = f"{PREFIXES} SELECT ?name ?up {{ {pattern} }}"
    assert ask(store, query) == [("糖尿病", "urn:medner:entity:X:endocrine")]


def test_no_edge_dangles(store):
    nodes = {quad.subject for quad in store if quad.predicate.value.endswith("#type")}
    targets = {
        quad.object
        for quad in store
        if isinstance(quad.object, pyoxigraph.NamedNode)
        and not quad.predicate.value.endswith(("#type", "#predicate"))
    }
    assert targets
    assert targets <= nodes


def test_values_are_typed(store):
    query = f"{PREFIXES} SELECT (?v * 2 AS ?x) (year(?d) AS ?y) {{ ?m medner:type 'lab_test'; "
    assert ask(store, query + "medner:value ?v . ?n medner:date ?d }") == [("19", "2026")]

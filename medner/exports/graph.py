"""The knowledge graph, as one query for each kind of node and edge."""

from typing import NamedTuple

from medner.entity_types import bundled_types
from medner.exports.database import Database, quote


class Nodes(NamedTuple):
    label: str
    space: str
    """Ids are unique within a space. Concepts and terms share one."""
    query: str
    """Gives `id`, then the properties."""


class Edges(NamedTuple):
    type: str
    head_space: str
    tail_space: str
    query: str
    """Gives `head` and `tail`, then an `id` and the properties, if there are any."""


class Graph(NamedTuple):
    nodes: list[Nodes]
    edges: list[Edges]


_DEFINITIONS = """
-- Two ontologies may both number their concepts 1, 2, 3.
CREATE TABLE clashes AS
SELECT concept_id AS code FROM concepts WHERE NOT contains(concept_id, ':')
GROUP BY concept_id HAVING count(DISTINCT ontology) > 1 AND count(DISTINCT concept_name) > 1;

CREATE MACRO concept_node(owner, own_code) AS
    if(own_code IN (SELECT code FROM clashes), owner || ':' || own_code, own_code);

CREATE VIEW mentions AS
SELECT *, coalesce(concept_node(ontology, concept_id), 'term:' || type || ':' || term) AS node
FROM entities;

CREATE TABLE concept_nodes AS
SELECT DISTINCT ON (id) concept_node(ontology, concept_id) AS id, *
FROM (
    FROM concepts
    UNION ALL BY NAME
    SELECT DISTINCT concept_id, concept_name, type, ontology FROM entities
    WHERE concept_id IS NOT NULL
)
ORDER BY id, synonyms IS NULL, ontology = 'starter', ontology, concept_name, type;

CREATE VIEW book_ids AS SELECT concat_ws('/', title, dynasty, author) AS id, * FROM book_documents;

-- A relation is knowledge only if both ends are affirmed. But "if X, give Y" says what Y treats.
CREATE TABLE links AS
SELECT relation_id AS evidence, r.type, head_id, h.node AS head, t.node AS tail,
    t.start_char, t.value, t.value_text, t.unit, t.attributes['preparation'] AS preparation
FROM relations r JOIN mentions h ON h.entity_id = head_id JOIN mentions t ON t.entity_id = tail_id
WHERE if(
    r.type = 'treats' AND t.assertion = 'conditional',
    affirmed(nullif(h.assertion, 'conditional'), t.subject),
    affirmed(h.assertion, h.subject) AND affirmed(t.assertion, t.subject)
);

-- One name has many versions, so each list of ingredients is a node of its own. It goes by its
-- name's id where it has one. Directions are a passage, which only a book's may give away.
CREATE TABLE formula_versions AS
SELECT if(count(entity_id) OVER (PARTITION BY entity_id) = 1, entity_id, prescription_id) AS id,
    prescription_id, p.doc_id, node, name, section, p.start_char, p.end_char, form, quoted_from,
    if(p.doc_id IN (SELECT doc_id FROM book_documents), directions, NULL) AS directions,
    composition_id
FROM prescriptions p LEFT JOIN mentions USING (entity_id);

-- An output of format 1 has its lists as relations alone.
INSERT INTO formula_versions BY NAME
SELECT entity_id AS id, doc_id, node, term AS name, section, start_char, end_char FROM mentions
WHERE entity_id IN (SELECT head_id FROM links WHERE type = 'contains')
    AND doc_id NOT IN (SELECT doc_id FROM prescriptions);
CREATE VIEW links_of_versions AS
SELECT * REPLACE (head_id AS head) FROM links
WHERE head_id IN (SELECT id FROM formula_versions WHERE prescription_id IS NULL);

CREATE VIEW visits AS
SELECT case_id || ':' || visit AS id, * FROM cases SEMI JOIN book_documents USING (doc_id);
"""

_CONCEPTS = """
SELECT id, concept_name AS name, type, concept_id AS code, ontology,
    [synonym FOR synonym IN synonyms IF synonym != concept_name] AS synonyms
FROM concept_nodes
"""
_TERMS = """
SELECT DISTINCT node AS id, term AS name, type FROM mentions WHERE concept_id IS NULL ORDER BY id
"""
_PATIENTS = "SELECT DISTINCT patient_id AS id FROM documents WHERE id IS NOT NULL ORDER BY id"
_BOOKS = """
SELECT DISTINCT ON (id) id, b.title, b.author, coalesce(books.dynasty, b.dynasty) AS dynasty,
    year_from, year_to
FROM book_ids b LEFT JOIN books USING (doc_id) ORDER BY ALL
"""
_PRESCRIPTIONS = "SELECT * EXCLUDE (doc_id, node) FROM formula_versions ORDER BY id"
_MONOGRAPHS = """
SELECT entity_id AS id, * EXCLUDE (doc_id, entity_id, concept_id) FROM monographs ORDER BY id
"""
_VISITS = "SELECT * EXCLUDE (doc_id, entity_id) FROM visits ORDER BY id"
_DESCRIBED = """
SELECT entity_id AS head, node AS tail FROM mentions SEMI JOIN monographs USING (entity_id)
"""
_VERSIONS = "SELECT id AS head, node AS tail FROM formula_versions WHERE node IS NOT NULL"
_PRESCRIBED = """
SELECT v.id AS head, p.id AS tail FROM formula_versions p
ASOF JOIN visits v ON p.doc_id = v.doc_id AND p.start_char >= v.start_char
WHERE p.start_char < v.end_char
"""
_PARENTS = """
SELECT DISTINCT id AS head, concept_node(ontology, parent) AS tail
FROM concept_nodes, unnest(parent_ids) AS parents(parent)
WHERE tail IN (SELECT id FROM concept_nodes) AND tail != head ORDER BY ALL
"""
_MENTIONS = """
SELECT doc_id AS head, node AS tail, entity_id AS id, start_char, end_char, type, assertion,
    subject, temporality, confidence, section, value, value_text, unit, side,
    event_date, event_date_precision, nullif(to_json(attributes)::VARCHAR, '{}') AS attributes
FROM mentions
"""
_FACTS = f"""
SELECT patient_id AS head, node AS tail, temporality, event_date, event_date_precision,
    entity_id AS evidence
FROM mentions JOIN documents USING (doc_id)
WHERE patient_id IS NOT NULL AND assertion = 'present' AND subject = 'patient'
    AND type NOT IN {bundled_types().names("qualifier")}
"""
_INGREDIENTS = """
SELECT p.id AS head, m.node AS tail, i.value, value_text, i.unit, preparation, grams, role,
    entity_id AS evidence
FROM ingredients i JOIN formula_versions p USING (prescription_id) JOIN mentions m USING (entity_id)
UNION ALL BY NAME
SELECT head, tail, value, value_text, unit, preparation, evidence
FROM links_of_versions WHERE type = 'contains'
"""
_INDICATIONS = """
SELECT p.id AS head, coalesce(concept.node, unlinked.node) AS tail, origin,
    prescription_id AS evidence
FROM (
    SELECT prescription_id, unnest(indications) AS term, unnest(indication_ids) AS concept_id,
        unnest(indication_origins) AS origin
    FROM prescriptions
) JOIN formula_versions p USING (prescription_id)
LEFT JOIN (SELECT concept_id, min(id) AS node FROM concept_nodes GROUP BY 1) concept
    USING (concept_id)
LEFT JOIN (SELECT term, min(node) AS node FROM mentions WHERE concept_id IS NULL GROUP BY 1)
    unlinked USING (term)
WHERE tail IS NOT NULL
UNION ALL BY NAME
SELECT head, tail, evidence FROM links_of_versions WHERE type = 'treats'
"""


def build_graph(
    database: Database, *, with_text: bool, with_meta: bool, no_mentions: bool
) -> Graph:
    database.execute(_DEFINITIONS)
    documents = ["doc_id AS id", "source", "record_id", "date", "profile"]
    documents += ["title", "length(text) AS characters", "text"] * with_text
    documents += ["nullif(to_json(meta)::VARCHAR, '{}') AS meta"] * with_meta
    nodes = [
        Nodes("Concept", "Entity", _CONCEPTS),
        Nodes("Term", "Entity", _TERMS),
        Nodes("Document", "Document", f"SELECT {', '.join(documents)} FROM documents"),
        Nodes("Patient", "Patient", _PATIENTS),
        Nodes("Book", "Book", _BOOKS),
        Nodes("Prescription", "Prescription", _PRESCRIPTIONS),
        Nodes("Monograph", "Monograph", _MONOGRAPHS),
        Nodes("Visit", "Visit", _VISITS),
    ]
    edges = [
        Edges("IS_A", "Entity", "Entity", _PARENTS),
        Edges("MENTIONS", "Document", "Entity", _MENTIONS),
        Edges("ABOUT", "Document", "Patient", _document_edges("patient_id", "documents")),
        Edges("PART_OF", "Document", "Book", _document_edges("id", "book_ids")),
        Edges("HAS_FACT", "Patient", "Entity", _counted(_FACTS)),
        Edges("FOUND_IN", "Prescription", "Document", _in_document("id", "formula_versions")),
        Edges("VERSION_OF", "Prescription", "Entity", _VERSIONS),
        Edges("CONTAINS", "Prescription", "Entity", _counted(_INGREDIENTS)),
        Edges("INDICATED_FOR", "Prescription", "Entity", _counted(_INDICATIONS)),
        Edges("DESCRIBES", "Monograph", "Entity", _DESCRIBED),
        Edges("ENTRY_IN", "Monograph", "Document", _in_document("entity_id", "monographs")),
        Edges("RECORDED_IN", "Visit", "Document", _in_document("id", "visits")),
        Edges("PRESCRIBED", "Visit", "Prescription", _PRESCRIBED),
    ]
    found = {row["type"] for row in database.rows("SELECT DISTINCT type FROM links")}
    for relation in sorted({*bundled_types().relations, *found} - {"contains"}):
        links = f"SELECT head, tail, evidence FROM links WHERE type = {quote(relation)}"
        edges.append(Edges(relation.upper(), "Entity", "Entity", _counted(links)))
    return Graph(nodes, [edge for edge in edges if not (no_mentions and edge.type == "MENTIONS")])


def _in_document(head: str, source: str) -> str:
    return f"SELECT {head} AS head, doc_id AS tail FROM {source} ORDER BY head"


def _document_edges(tail: str, source: str) -> str:
    return f"SELECT doc_id AS head, {tail} AS tail FROM {source} WHERE tail IS NOT NULL"


def _counted(query: str) -> str:
    """Rows that differ only in `evidence` as one edge, with their count and up to three of them."""
    # A window, since DuckDB can't spill an aggregate's lists to disk.
    return f"""
    SELECT * EXCLUDE (evidence), count(*) OVER (PARTITION BY id) AS count,
        list_filter(
            [evidence, lead(evidence) OVER edge, lead(evidence, 2) OVER edge],
            lambda item: item IS NOT NULL
        ) AS evidence
    FROM (SELECT *, md5(to_json(struct_pack(*COLUMNS(* EXCLUDE evidence)))) AS id FROM ({query}))
    WINDOW edge AS (PARTITION BY id ORDER BY evidence)
    QUALIFY row_number() OVER edge = 1
    ORDER BY head, tail, id
    """

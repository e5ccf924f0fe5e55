"""Concepts from OWL or SKOS, in RDF/XML, Turtle or N-Triples. No import is followed."""

import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote, unquote
from xml.parsers import expat

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from medner.ontology.concepts import Fields, MalformedError, to_fields
from medner.sources.decoding import decode
from medner.sources.records import UnreadableError

_W3C = "http://www.w3.org/"
_RDFS, _OWL, _SKOS = (
    f"{_W3C}2000/01/rdf-schema#",
    f"{_W3C}2002/07/owl#",
    f"{_W3C}2004/02/skos/core#",
)
_ROLES = {
    f"{_W3C}1999/02/22-rdf-syntax-ns#type": "type",
    f"{_SKOS}prefLabel": "name",
    f"{_RDFS}label": "label",
    f"{_SKOS}altLabel": "synonym",
    f"{_SKOS}hiddenLabel": "synonym",
    "http://www.geneontology.org/formats/oboInOwl#hasExactSynonym": "synonym",
    f"{_RDFS}subClassOf": "parent",
    f"{_SKOS}broader": "parent",
    f"{_SKOS}narrower": "child",
    f"{_SKOS}notation": "code",
    f"{_OWL}deprecated": "deprecated",
}
_CONCEPT_TYPES = {f"{_OWL}Class", f"{_OWL}NamedIndividual", f"{_RDFS}Class", f"{_SKOS}Concept"}
_OBO_IRI = re.compile(r"http://purl\.obolibrary\.org/obo/([A-Za-z]+)_(\w+)")
_HAN = re.compile("[\u3400-\u9fff]")

_Facts = dict[str, list[str]]


def read_rdf(path: Path) -> Fields:
    """Classes, individuals and SKOS concepts. A Chinese label is preferred as the name."""
    subjects = {
        iri: facts
        for iri, facts in _subjects(path).items()
        if _CONCEPT_TYPES.intersection(facts["type"])
        and "true" not in facts["deprecated"]
        and not iri.startswith(_W3C)
    }
    ids = {iri: _id(iri, facts) for iri, facts in subjects.items()}
    concepts = []
    for iri, facts in subjects.items():
        labels = facts["name"] + facts["label"] or [unquote(re.split("[#/]", iri)[-1])]
        name = next(filter(_HAN.search, labels), labels[0])
        synonyms = dict.fromkeys(label for label in labels + facts["synonym"] if label != name)
        parents = dict.fromkeys(ids[p] for p in facts["parent"] + facts["type"] if p in ids)
        concepts.append((ids[iri], name, synonyms, parents))
    return to_fields(concepts)


def _subjects(path: Path) -> dict[str, _Facts]:
    text = decode(path.read_bytes())
    is_xml = bool(re.match(r"\s*<(\?xml|!|[\w:]+\s)", text))
    if is_xml:
        _check_xml(text)
        text = re.sub(r"<\?xml.*?\?>", "", text, count=1)  # The encoding that it names is undone.
    syntax = RdfFormat.RDF_XML if is_xml else RdfFormat.TURTLE
    subjects: dict[str, _Facts] = defaultdict(lambda: defaultdict(list))
    try:
        for quad in parse(text, syntax, base_iri=f"file:///{quote(path.stem)}", lenient=True):
            role, subject, value = _ROLES.get(quad.predicate.value), quad.subject, quad.object
            if role and isinstance(subject, NamedNode) and isinstance(value, NamedNode | Literal):
                if role == "child":
                    subjects[value.value]["parent"].append(subject.value)
                else:
                    subjects[subject.value][role].append(value.value)
    except SyntaxError as error:
        if error.lineno:
            raise MalformedError(error.lineno, f"{error.msg}.") from None
        raise UnreadableError("damaged", f"It is not valid RDF/XML: {error.msg}.") from None
    return subjects


def _check_xml(text: str) -> None:
    """The RDF parser gives no line for a fault in the XML, and accepts a file that is cut off."""
    try:
        expat.ParserCreate().Parse(text, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise MalformedError(error.lineno, f"The XML is broken: {cause}.") from None
    if re.search(r"<Ontology\s", text) and not re.search(r"<(\w+:)?RDF\s", text):
        raise UnreadableError("unsupported_format", "It is OWL/XML. Save it as RDF/XML or Turtle.")


def _id(iri: str, facts: _Facts) -> str:
    if facts["code"]:
        return facts["code"][0]
    return ":".join(obo.groups()) if (obo := _OBO_IRI.fullmatch(iri)) else iri

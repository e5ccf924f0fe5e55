"""Concepts from an OBO file."""

import re
from collections.abc import Iterator
from pathlib import Path

from medner.ontology.concepts import Fields, MalformedError, to_fields
from medner.sources.decoding import decode

_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(BROAD|NARROW|RELATED)?')
_TRAILER = re.compile(r"\s+(!.*|\{.*=.*\}.*)$")
_ESCAPE = re.compile(r"\\(.)")


def read_obo(path: Path) -> Fields:
    """The terms that are not obsolete. A broader, narrower or related synonym is left out."""
    concepts = []
    for line, tags in _terms(path):
        if tags.get("is_obsolete") == ["true"]:
            continue
        if "id" not in tags or "name" not in tags:
            raise MalformedError(line, "The term lacks an id or a name. Add it.")
        concepts.append(
            (tags["id"][0], tags["name"][0], tags.get("synonym", []), tags.get("is_a", []))
        )
    return to_fields(concepts)


def _terms(path: Path) -> Iterator[tuple[int, dict[str, list[str]]]]:
    """The first line of each [Term] stanza, and the values of its tags."""
    first = 0
    tags: dict[str, list[str]] = {}
    for number, line in enumerate([*decode(path.read_bytes()).splitlines(), "[End]"], 1):
        line = line.strip()
        if line.startswith("["):
            if first:
                yield first, tags
            first, tags = number if line == "[Term]" else 0, {}
        elif first and line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise MalformedError(number, "Write it as `tag: value`.")
            if tag != "synonym":
                value = _TRAILER.sub("", value) if "!" in value or "{" in value else value
            elif not (synonym := _SYNONYM.search(value)):
                raise MalformedError(number, "Put the synonym between double quotes.")
            else:
                value = "" if synonym[2] else synonym[1]
            if value := (_ESCAPE.sub(r"\1", value) if "\\" in value else value).strip():
                tags.setdefault(tag, []).append(value)

"""A brat collection: a .txt and an .ann file for each document."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from medner.exports.database import Database
from medner.exports.predictions import Prediction, entity_types, predictions

_CONFIGURATION = """\
[entities]
{types}

[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
"""
# A line of an .ann file can't hold a line break or a tab, so brat cuts spans at them. Spaces
# stay, because in a book one may stand for a lost glyph.
_FRAGMENT = re.compile(r"[\S \u3000]+")


def write_brat(
    database: Database, folder: Path, *, least_confident: bool = False, limit: int | None = None
) -> None:
    types = "\n".join(map(_type_name, entity_types(database)))
    (folder / "annotation.conf").write_text(_CONFIGURATION.format(types=types), "utf-8")
    chosen = predictions(database, least_confident=least_confident, limit=limit)
    for rank, prediction in enumerate(chosen, 1):
        # brat lists documents by name.
        name = (f"{rank:07}-" if least_confident else "") + quote(prediction.doc_id, safe="")
        (folder / f"{name}.txt").write_bytes(prediction.text.encode())
        (folder / f"{name}.ann").write_bytes("".join(_lines(prediction)).encode())


def _lines(prediction: Prediction) -> Iterator[str]:
    for number, entity in enumerate(prediction.entities, 1):
        parts = list(_FRAGMENT.finditer(prediction.text, entity["start_char"], entity["end_char"]))
        ranges = ";".join(f"{part.start()} {part.end()}" for part in parts)
        words = " ".join(part[0] for part in parts)
        yield f"T{number}\t{_type_name(entity['type'])} {ranges}\t{words}\n"


def _type_name(name: str) -> str:
    return re.sub(r"\s", "_", name)

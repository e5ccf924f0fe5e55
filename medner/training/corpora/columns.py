"""A token and its tag on each line: BIO, BIOES, BMES or BILOU."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from medner.errors import UsageError
from medner.training.examples import Example, Label

_TAG_FORMS = (
    re.compile(r"(?P<role>[BIMESLU])[-_](?P<type>.+)", re.IGNORECASE),
    re.compile(r"(?P<type>.+)[-_](?P<role>[BIMESLU])", re.IGNORECASE),
    re.compile(r"(?P<role>[BIMESLUO])(?P<type>)", re.IGNORECASE),
)
_UNNAMED_TYPE = "entity"
_WORD_BOUNDARY = re.compile(r"[A-Za-z0-9]{2}")


class _Token(NamedTuple):
    text: str
    role: str
    type: str


def read_columns(path: Path, content: str) -> Iterator[Example]:
    lines = enumerate(re.split(r"\r\n?|\n", content), 1)
    for is_break, sentence in groupby(lines, key=lambda line: _is_break(line[1])):
        if not is_break:
            yield _example([_token(line, f"{path}, line {number}") for number, line in sentence])


def _is_break(line: str) -> bool:
    return not line.strip(" \t") or line.startswith("-DOCSTART-")


def _token(line: str, place: str) -> _Token:
    line = line.rstrip(" \t")
    text, *others = line.split("\t" if "\t" in line else " ")
    last = others[-1].strip() if others else ""
    tag = next(filter(None, (form.fullmatch(last) for form in _TAG_FORMS)), None)
    if tag is None:
        raise UsageError(
            f"{place} has no label. Each line needs a token, a space or a tab, "
            "and a tag such as O, B-symptom or I-symptom."
        )
    # A line that begins with the separator labels a space.
    return _Token(text.strip(" ") or " ", tag["role"].upper(), tag["type"] or _UNNAMED_TYPE)


def _example(tokens: Sequence[_Token]) -> Example:
    in_words = any(len(token.text) > 1 for token in tokens)
    parts: list[str] = []
    labels: list[Label] = []
    size, open_type = 0, None
    for text, role, label in tokens:
        if in_words and parts and _WORD_BOUNDARY.match(parts[-1][-1] + text[0]):
            parts.append(" ")
            size += 1
        parts.append(text)
        start, size = size, size + len(text)
        if role in "IMEL" and label == open_type:
            labels[-1] = labels[-1]._replace(end=size)
        elif role != "O":
            labels.append(Label(start, size, label))
        open_type = label if role in "BIM" else None
    return Example("".join(parts), labels)

"""A token and its tag on each line: BIO, BIOES, BMES or BILOU."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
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
_SENTENCE_ENDS = ("。", "！", "？", "!", "?")
_NOT_A_TOKEN = re.compile(
    r"# ?\w+ ?=|[a-z_#\s]*(?:word|token|char|text)\w*\s.*(?:tag|label|ner)s?\s*$", re.IGNORECASE
)
_COUNTER = re.compile(r"[A-Za-z_:# -]*(\d+)", re.ASCII)
_BETWEEN_TOKENS = re.compile("[ \x02]")  # PaddleNLP puts the latter.


class _Token(NamedTuple):
    text: str
    role: str
    type: str


class _Line(NamedTuple):
    cells: list[str]
    place: str

    @property
    def tag(self) -> str:
        return self.cells[-1] if len(self.cells) > 1 else ""


def read_columns(path: Path, content: str) -> Iterator[Example]:
    rows = re.split(r"\r\n?|\n", content)
    if path.suffix.lower() == ".csv" and "\t" not in content:
        rows = ["\t".join(next(csv.reader([row]), ())) for row in rows]
    numbered = enumerate(rows, 1)
    lines = ((number, line) for number, line in numbered if not _NOT_A_TOKEN.match(line))
    texts = [
        [_Line(_cells(line), f"{path}, line {number}") for number, line in group]
        for is_break, group in groupby(lines, key=lambda line: _is_break(line[1]))
        if not is_break
    ]
    filled = [line for text in texts for line in text]
    if any(len(words) == len(tags) > 1 for words, tags in map(_words_and_tags, filled)):
        return map(_whole_text, filled)
    column = _token_column([line.cells for line in filled])
    tokens = [[_token(line.cells[column], line.tag, line.place) for line in text] for text in texts]
    if len(tokens) == 1:
        tokens = _sentences(tokens[0], [line.cells[0] for line in texts[0]] if column else [])
    return map(_example, tokens)


def tagged_example(words: Sequence[str], tags: Sequence[str], place: str) -> Example:
    return _example([_token(word, tag, place) for word, tag in zip(words, tags, strict=True)])


def _is_break(line: str) -> bool:
    return not line.strip(" \t") or line.startswith("-DOCSTART-")


def _cells(line: str) -> list[str]:
    """Spaces may align the columns, but a space may be a token too."""
    if "\t" not in line and line[0] != " " and len(words := [*filter(None, line.split(" "))]) > 2:
        return words
    return line.rstrip(" \t").split("\t" if "\t" in line else " ")


def _words_and_tags(line: _Line) -> tuple[list[str], list[str]]:
    return _BETWEEN_TOKENS.split(line.cells[0].strip()), _BETWEEN_TOKENS.split(line.tag.strip())


def _whole_text(line: _Line) -> Example:
    """From a line with all the tokens of a text, a tab, and all their tags."""
    words, tags = _words_and_tags(line)
    if len(words) != len(tags):
        raise UsageError(f"{line.place} does not have one tag for each of its tokens.")
    return tagged_example(words, tags, line.place)


def _token_column(rows: Sequence[list[str]]) -> int:
    """The first column that doesn't count tokens or sentences."""
    column = 0
    while rows and all(len(row) > column + 2 and _counts(row[column]) for row in rows):
        column += 1
    return column


def _counts(cell: str) -> bool:
    """A sentence's number may stand on its first line alone."""
    return not cell or bool(_COUNTER.fullmatch(cell))


def _sentences(tokens: list[_Token], numbers: list[str]) -> list[list[_Token]]:
    """A file without empty lines is cut where its numbers say, or else after full stops."""
    counts = [0]
    for number in numbers:
        counts.append(int(_COUNTER.sub(r"\1", number) or counts[-1]))
    steps = [after - before for before, after in pairwise(counts[1:])]
    if 0 in steps:  # The numbers are those of sentences.
        ends = [step != 0 for step in steps]
    elif any(step < 0 for step in steps):
        ends = [step < 0 for step in steps]
    else:
        ends = [token.text in _SENTENCE_ENDS and token.role == "O" for token in tokens[:-1]]
    cuts = [0, *(at for at, is_end in enumerate(ends, 1) if is_end), len(tokens)]
    return [tokens[start:end] for start, end in pairwise(cuts)]


def _token(text: str, label: str, place: str) -> _Token:
    tag = next(filter(None, (form.fullmatch(label.strip()) for form in _TAG_FORMS)), None)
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

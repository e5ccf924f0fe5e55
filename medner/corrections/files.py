"""Reads a corrections file. A bad line is refused with its number, which quotes no term."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from medner.errors import UsageError
from medner.folding import fold_terms
from medner.sources.rows import read_rows

COLUMNS = ("term", "action", "to", "type", "context")
ACTIONS = ("drop", "retype", "relink", "unlink")
_NEED_A_TARGET = {"retype": "a type", "relink": "a concept's id or name"}


class Correction(NamedTuple):
    term: str
    action: str
    to: str
    type: str
    """Empty for any."""
    context: str
    """Empty for any."""
    place: str
    """The file and line, for messages."""

    def refusal(self, problem: str) -> UsageError:
        return UsageError(f"The corrections file {self.place}: {problem}.")


def read_corrections(path: Path) -> Iterator[Correction]:
    header: list[str] = []
    for row in read_rows(path, names=COLUMNS):
        names = [name.strip().lower() for name in fold_terms(row.cells).to_pylist()]
        if {"term", "action"} <= set(names):
            header = names
        elif header and not row.cells[0].startswith("#"):
            given = dict(zip(header, (cell.strip() for cell in row.cells), strict=False))
            term, action, to, type, context = (_as_typed(given.get(c, "")) for c in COLUMNS)
            term, action, context = fold_terms([term, action, context]).to_pylist()
            place = f"{path}, line {row.line}"
            yield _checked(Correction(term, action.lower(), to, type, context, place))
    if not header:
        raise UsageError(f"The corrections file {path} needs the header {','.join(COLUMNS)}.")


def _as_typed(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking a cell for a formula."""
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell


def _checked(line: Correction) -> Correction:
    if not line.term:
        raise line.refusal("the term is empty")
    if line.action not in ACTIONS:
        raise line.refusal(f"the action must be one of {', '.join(ACTIONS)}")
    if line.action in _NEED_A_TARGET and not line.to:
        raise line.refusal(f"{line.action} needs {_NEED_A_TARGET[line.action]} under `to`")
    if line.action not in _NEED_A_TARGET and line.to:
        raise line.refusal(f"{line.action} takes nothing under `to`")
    return line

"""Digests of everything that decides a document's rows, so that a rerun can tell what changed."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from medner.bundled import BUNDLED
from medner.own_steps import describe_steps
from medner.settings import Settings

_PACKAGE = Path(__file__).parent
# Whatever isn't named here counts, so that a new module or data file can't be overlooked.
_DECIDES_NO_ROW = {
    *("__main__.py", "cli", "contract.py", "exports", "fingerprints.py", "incremental", "job.py"),
    *("notebooks.py", "privacy", "samples", "stages", "study", "tables", "ticker.py", "training"),
}
_TEXT = rb'"""(?:[^"\\]++|\\.|"(?!""))*+"""|"(?:[^"\\\n]++|\\.)*+"'
_STRING_OR_COMMENT = {
    ".py": re.compile(_TEXT + rb"|\'\'\'.*?\'\'\'|'(?:[^'\\\n]++|\\.)*+'|#[^\n]*", re.DOTALL),
    ".toml": re.compile(_TEXT + rb"|\'\'\'.*?\'\'\'|'[^'\n]*'|#[^\n]*", re.DOTALL),
}


def fingerprints(settings: Settings) -> dict[str, str]:
    models, ontologies = [BUNDLED / "models"], [BUNDLED / "ontology", BUNDLED / "linking"]
    rules = [path for path in _deciding(BUNDLED) if path not in (*models, *ontologies)]
    own_rules = [settings.rules, settings.catalog, *settings.corrections]
    return {
        "code": _code_digest(),
        "models": _digest([*models, *settings.own_models, settings.language_model]),
        # Codes only link, so one file means something else under --codes than under --ontology.
        "ontologies": _digest([*ontologies, *settings.ontology, None, *settings.codes]),
        "rules": _digest([*rules, *own_rules]),
        "steps": hashlib.sha256(repr(describe_steps(settings.steps)).encode()).hexdigest(),
    }


def without_comments(source: bytes, suffix: str) -> bytes:
    """Python or TOML without comments, docstrings and blank lines. Parsing would take a second."""
    pieces, end = [], 0
    for token in _STRING_OR_COMMENT[suffix].finditer(source):
        between, end = source[end : token.start()], token.end()
        pieces.append(between)
        # A string that is no docstring stands within a line, or after a bracket or a comma.
        is_docstring = suffix == ".py" and token[0].startswith(b'"""') and _is_statement(pieces)
        if not (is_docstring or token[0].startswith(b"#")):
            pieces.append(token[0].replace(b"\r\n", b"\n").replace(b"\n", b"\0"))
    lines = (line.rstrip() for line in b"".join([*pieces, source[end:]]).splitlines())
    return b"\n".join(filter(None, lines))


def _is_statement(before: list[bytes]) -> bool:
    code = b"".join(before[-20:])
    starts_line = not code.rpartition(b"\n")[2].strip()
    return starts_line and not code.rstrip().endswith((b"(", b"[", b"{", b",", b"+", b'"', b"'"))


def _deciding(folder: Path) -> list[Path]:
    names = {path.name for path in folder.iterdir()} - _DECIDES_NO_ROW
    return [folder / name for name in sorted(names) if not name.startswith((".", "__pycache__"))]


@cache  # The code that a process runs doesn't change with its files.
def _code_digest() -> str:
    return _digest((path for path in _deciding(_PACKAGE) if path != BUNDLED), pattern="*.py")


def _digest(paths: Iterable[Path | None], pattern: str = "*") -> str:
    """Of names and contents, so that the same files in another folder are no change."""
    digest = hashlib.sha256()
    for path in paths:
        digest.update(b"\0")
        files = sorted(path.rglob(pattern)) if path and path.is_dir() else [path]
        for file in files:
            if file and file.is_file() and file.suffix != ".md":
                digest.update(file.name.encode(errors="replace") + _file_digest(file))
    return digest.hexdigest()


def _file_digest(file: Path) -> bytes:
    if file.suffix in _STRING_OR_COMMENT:
        return hashlib.sha256(without_comments(file.read_bytes(), file.suffix)).digest()
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()

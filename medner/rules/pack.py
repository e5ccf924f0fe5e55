"""Rule packs: the bundled TOML files of cues, headings and units, and a user's additions.

A file holds tables, and a table holds named lists of words. Nothing else is allowed.
"""

import hashlib
import re
import tomllib
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from medner.arrays import Mask
from medner.bundled import BUNDLED
from medner.errors import UsageError
from medner.text.folding import fold_terms
from medner.text.lexicon import Lexicon

OPEN_TABLES = ("headings", "units", "routes", "frequencies", "companions")
"""The rules ask for none of these tables' lists by name, so users may add their own."""

_Tables = dict[str, dict[str, list[str]]]
_Compiled = TypeVar("_Compiled")


class WordTable:
    """Named lists of folded words. A word may stand in several."""

    def __init__(self, lists: Mapping[str, list[str]]) -> None:
        self.lists = lists
        self.words = list(dict.fromkeys(word for words in lists.values() for word in words))
        self.among = cache(self._among)

    def __getitem__(self, name: str) -> list[str]:
        return self.lists[name]

    @cached_property
    def lexicon(self) -> Lexicon:
        """Its matches are indices into `words`."""
        return Lexicon(self.words)

    @cached_property
    def name_of(self) -> dict[str, str]:
        """The name of the list that holds each word."""
        return {word: name for name, words in self.lists.items() for word in words}

    def _among(self, *names: str) -> Mask:
        """Which of `words` are in one of the named lists."""
        wanted = {word for name in names for word in self.lists[name]}
        return np.array([word in wanted for word in self.words], np.bool_)


class RulePack:
    """Word tables by name."""

    def __init__(self, tables: _Tables) -> None:
        self._tables = {name: WordTable(lists) for name, lists in tables.items()}
        self._compiled: dict[object, Any] = {}
        self.fingerprint = hashlib.sha256(repr(tables).encode()).hexdigest()

    def __getitem__(self, table: str) -> WordTable:
        return self._tables[table]

    def compiled(self, build: Callable[["RulePack"], _Compiled]) -> _Compiled:
        """`build(self)`, worked out once: a rule's own lookup arrays or regular expressions."""
        if build not in self._compiled:
            self._compiled[build] = build(self)
        return self._compiled[build]


def load_rules(path: Path | None = None) -> RulePack:
    """The bundled rules, extended by a user's file. A word that it lists leaves its old lists."""
    tables: _Tables = {}
    for file in sorted((BUNDLED / "rules").glob("*.toml")):
        tables |= _folded(tomllib.loads(file.read_text("utf-8")))
    if path is not None:
        for name, additions in _folded(_read_additions(path, tables)).items():
            moved = {word for words in additions.values() for word in words}
            kept = {key: [w for w in old if w not in moved] for key, old in tables[name].items()}
            tables[name] = kept | {key: kept.get(key, []) + new for key, new in additions.items()}
    return RulePack(tables)


def _folded(tables: _Tables) -> _Tables:
    words = [word for lists in tables.values() for words in lists.values() for word in words]
    folded = dict(zip(words, fold_terms([word.strip() for word in words]).to_pylist(), strict=True))
    return {
        name: {key: [folded[word] for word in words] for key, words in lists.items()}
        for name, lists in tables.items()
    }


def _read_additions(path: Path, bundled: _Tables) -> _Tables:
    # Most runs have no rule file, and need not load the readers.
    from medner.sources.decoding import decode
    from medner.sources.records import UnreadableError

    try:
        source = "\n".join(decode(path.read_bytes()).splitlines())
        tables = tomllib.loads(source)
    except OSError as error:
        raise UsageError(f"Can't read the rule file {path}: {error.strerror}.") from None
    except UnreadableError:
        raise UsageError(f"The rule file {path} is not text. Save it as UTF-8 TOML.") from None
    except tomllib.TOMLDecodeError as error:
        problem = str(error).replace("at end of document", f"at line {len(source.splitlines())}")
        raise UsageError(f"The rule file {path} is not valid TOML: {problem}.") from None

    def refuse(problem: str, *keys: str) -> UsageError:
        return UsageError(f"The rule file {path}, line {_line_of(source, keys)}: {problem}.")

    for name, lists in tables.items():
        if name not in bundled or not isinstance(lists, dict):
            raise refuse(f"{name} is not a table of rules. Use one of {', '.join(bundled)}", name)
        for key, words in lists.items():
            if not _is_word(key):
                raise refuse(f"each list in [{name}] needs a name", name, key)
            if key not in bundled[name] and name not in OPEN_TABLES:
                known = ", ".join(bundled[name])
                raise refuse(f"[{name}] has no list {key}. Use one of {known}", name, key)
            if not isinstance(words, list) or not all(map(_is_word, words)):
                raise refuse(f'{key} must be a list of words, as in ["甲", "乙"]', name, key)
    return tables


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.strip() != "" and len(value.splitlines()) == 1


def _line_of(source: str, keys: tuple[str, ...]) -> int:
    """The line where a key is set, which tomllib doesn't tell. Outer keys come first."""
    at = 0
    for key in keys:
        pattern = re.compile(
            rf"""^[^#\n]*?(?<!\w){re.escape(key)}["']?[ \t]*[\].=]""", re.MULTILINE
        )
        if found := pattern.search(source, at):
            at = found.end()
    return source.count("\n", 0, at) + 1

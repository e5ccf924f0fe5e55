"""Rule packs: the bundled rule files and a user's, ready for use.

A rule file is TOML. It may declare `types`, `relations` and `patterns`. Each other table holds
named lists of words.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from medner.arrays import Mask
from medner.entity_types import Types
from medner.folding import fold_terms
from medner.rules.patterns import any_of
from medner.text.lexicon import Lexicon

DECLARATIONS = ("types", "relations", "patterns")

_WORD_LIST = re.compile(r"\{([a-z_]+)(?:\.([^{}\s]+))?\}")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")

_Compiled = TypeVar("_Compiled")


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """One of a rule file's [[patterns]]. docs/guides/extending.md explains the keys."""

    regex: re.Pattern[str]
    type: str | None = None
    drop: bool = False
    sections: Sequence[str] = ()
    profile: str | None = None
    replaces: Sequence[str] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)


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
    """Word tables by name, and the declarations. A word that a later file lists in a table leaves
    the lists that earlier files gave it there."""

    def __init__(self, files: Sequence[Mapping[str, Any]]) -> None:
        self._tables = {name: WordTable(lists) for name, lists in _word_tables(files).items()}
        self._compiled: dict[object, Any] = {}
        self.types = Types(files)
        self.patterns = [
            Pattern(**fields | {"regex": self.regex(fields["regex"])})
            for file in files
            for fields in file.get("patterns", ())
        ]

    def __getitem__(self, table: str) -> WordTable:
        return self._tables[table]

    def __contains__(self, table: str) -> bool:
        return table in self._tables

    def regex(self, source: str) -> re.Pattern[str]:
        """A regular expression for folded text, in which `{table}` and `{table.list}` are any of
        those words. Script, width and letter case don't matter."""
        others = sorted(set(_NOT_ASCII.findall(source)))
        folded = dict(zip(others, fold_terms(others).to_pylist(), strict=True)) if others else {}
        source = _WORD_LIST.sub(lambda named: any_of(self._words(*named.groups())), source)
        source = source.translate({ord(old): re.escape(new) for old, new in folded.items()})
        has_letters = re.search(r"[a-z]", re.sub(r"\\.|\(\?P<\w+>", "", source))
        return re.compile(source, re.MULTILINE | (re.IGNORECASE if has_letters else 0))

    def compiled(self, build: Callable[["RulePack"], _Compiled]) -> _Compiled:
        """`build(self)`, worked out once: a rule's own lookup arrays or regular expressions."""
        if build not in self._compiled:
            self._compiled[build] = build(self)
        return self._compiled[build]

    def _words(self, table: str, name: str | None) -> list[str]:
        return self[table][name] if name else self[table].words


def _word_tables(files: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, list[str]]]:
    given = [item for file in files for item in file.items() if item[0] not in DECLARATIONS]
    words = [word for _, lists in given for words in lists.values() for word in words]
    folded = dict(zip(words, fold_terms([word.strip() for word in words]).to_pylist(), strict=True))
    tables: dict[str, dict[str, list[str]]] = {}
    for name, lists in given:
        added = {key: [folded[word] for word in words] for key, words in lists.items()}
        moved = {word for words in added.values() for word in words}
        old = tables.get(name, {})
        kept = {key: [word for word in words if word not in moved] for key, words in old.items()}
        tables[name] = kept | {key: kept.get(key, []) + new for key, new in added.items()}
    return tables

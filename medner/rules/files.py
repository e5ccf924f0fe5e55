"""Loads the rule files. A fault in a user's file is refused with its line."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from medner.bundled import bundled_rule_files
from medner.entity_types import TRAITS, EntityType, RelationType, bundled_types, standard_type
from medner.errors import UsageError
from medner.rules.pack import DECLARATIONS, Pattern, RulePack

OPEN_TABLES = (
    "headings",
    "units",
    "routes",
    "frequencies",
    "companions",
    "words",
    "dosage_forms",
    "grams_per_liang",
)
"""The rules ask for none of these tables' lists by name, so users may add their own."""

_NAME = re.compile("[a-z][a-z0-9_]*")
_NAMES_KINDS = ("confused_with", "never_inside", "heads", "tails", "replaces")
_VALUES = {"hue": int, "drop": bool, "regex": str, "type": str, "profile": str, "attributes": dict}


class _Fault(NamedTuple):
    problem: str
    keys: tuple[str, ...]
    """The keys that lead to it in the file, outer ones first."""


def load_rules(path: Path | None = None) -> RulePack:
    """The bundled rules, extended by a user's file."""
    if path is None:
        return RulePack(bundled_rule_files())
    source, file = _read(path)
    for problem, keys in _faults(file):
        raise UsageError(f"The rule file {path}, line {_line_of(source, keys)}: {problem}.")
    return RulePack([*bundled_rule_files(), file])


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    # Most runs have no rule file, and need not load the readers.
    from medner.sources.decoding import decode
    from medner.sources.records import UnreadableError

    try:
        source = "\n".join(decode(path.read_bytes()).splitlines())
        return source, tomllib.loads(source)
    except OSError as error:
        raise UsageError(f"Can't read the rule file {path}: {error.strerror}.") from None
    except UnreadableError:
        raise UsageError(f"The rule file {path} is not text. Save it as UTF-8 TOML.") from None
    except tomllib.TOMLDecodeError as error:
        problem = str(error).replace("at end of document", f"at line {len(source.splitlines())}")
        raise UsageError(f"The rule file {path} is not valid TOML: {problem}.") from None


def _faults(file: Mapping[str, Any]) -> Iterator[_Fault]:
    """Only the first is wanted, so each check may rely on those before it."""
    for name, lists in file.items():
        if name not in DECLARATIONS:
            yield from _word_faults(name, lists)
    kinds = {*TRAITS, *bundled_types().entities}
    for table, record in (("types", EntityType), ("relations", RelationType)):
        if not isinstance(declared := file.get(table, {}), dict):
            yield _Fault(f"write each as [{table}.NAME]", (table,))
        kinds |= declared.keys() if table == "types" else set()
        for name, given in declared.items():
            if not _NAME.fullmatch(name) or name in TRAITS:
                yield _Fault("a name is a-z, 0-9 and _, and no trait's", (table, name))
            if table == "types" and (standard := standard_type(name)) != name:
                yield _Fault(f"{name} is another name for {standard}", (table, name))
            yield from _field_faults(given, record, kinds, (table, name))
            if table == "relations" and not given.keys() >= {"heads", "tails"}:
                yield _Fault("a relation needs heads and tails", (table, name))
    yield from _pattern_faults(file, kinds)


def _word_faults(name: str, lists: object) -> Iterator[_Fault]:
    bundled: dict[str, list[str]] = {"words": []}
    for file in bundled_rule_files():
        for table in file:
            bundled[table] = (
                [] if table in DECLARATIONS else [*bundled.get(table, ()), *file[table]]
            )
    if name not in bundled or not isinstance(lists, dict):
        yield _Fault(f"{name} is not a table of rules. Use one of {', '.join(bundled)}", (name,))
        return
    for key, words in lists.items():
        if not _is_word(key):
            yield _Fault(f"each list in [{name}] needs a name", (name, key))
        if name == "grams_per_liang" and not re.fullmatch(r"\d+(\.\d+)?", key):
            yield _Fault('name each list by its grams, as in "15.6" = ["汉"]', (name, key))
        if key not in bundled[name] and name not in OPEN_TABLES:
            known = ", ".join(bundled[name])
            yield _Fault(f"[{name}] has no list {key}. Use one of {known}", (name, key))
        if not _are_words(words):
            yield _Fault(f'{key} must be a list of words, as in ["甲", "乙"]', (name, key))


def _field_faults(
    given: object, record: type, kinds: set[str], keys: tuple[str, ...]
) -> Iterator[_Fault]:
    known = [field.name for field in fields(record)]
    if not isinstance(given, dict):
        yield _Fault(f"this must be a table with some of {', '.join(known)}", keys)
        return
    for key, value in given.items():
        if key not in known:
            yield _Fault(f"{key} is not one of {', '.join(known)}", (*keys, key))
        if key in _VALUES and not isinstance(value, _VALUES[key]):
            yield _Fault(f"{key} must be of the TOML type {_VALUES[key].__name__}", (*keys, key))
        if key not in _VALUES and not _are_words(value):
            yield _Fault(f'{key} must be a list of words, as in ["甲", "乙"]', (*keys, key))
        allowed = TRAITS.keys() if key == "traits" else kinds if key in _NAMES_KINDS else None
        if allowed and (unknown := sorted(set(value) - allowed)):
            yield _Fault(f"{unknown[0]} is not one of {', '.join(sorted(allowed))}", (*keys, key))


def _pattern_faults(file: Mapping[str, Any], kinds: set[str]) -> Iterator[_Fault]:
    if not isinstance(patterns := file.get("patterns", []), list):
        yield _Fault("begin each pattern with [[patterns]]", ("patterns",))
    if not patterns:
        return
    rules = RulePack([*bundled_rule_files(), {**file, "patterns": []}])
    for number, given in enumerate(patterns, 1):
        keys = ("patterns",) * number
        yield from _field_faults(given, Pattern, kinds, keys)
        if "regex" not in given or ("type" in given) == given.get("drop", False):
            yield _Fault("a pattern needs a regex, and either a type or drop = true", keys)
        if "type" in given and given["type"] not in rules.types.entities:
            problem = f"there is no type {given['type']}. Declare it as [types.{given['type']}]"
            yield _Fault(problem, (*keys, "type"))
        if given.get("profile") not in (None, "emr", "tcm"):
            yield _Fault("profile is emr or tcm", (*keys, "profile"))
        if not _are_words([*given.get("attributes", {}).values()]):
            yield _Fault("each attribute must be a string", (*keys, "attributes"))
        try:
            rules.regex(given["regex"])
        except re.error as error:
            yield _Fault(f"the regex is not valid: {error.msg}", (*keys, "regex"))
        except KeyError as error:
            yield _Fault(f"there is no table or list of words named {error}", (*keys, "regex"))


def _are_words(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_word, value))


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.strip() != "" and len(value.splitlines()) == 1


def _line_of(source: str, keys: tuple[str, ...]) -> int:
    """The line where a key is set, which tomllib doesn't tell."""
    at = 0
    for key in keys:
        pattern = re.compile(
            rf"""(?:^|(?<=\.))[^#\n]*?(?<!\w){re.escape(key)}["']?[ \t]*[\].=]""", re.MULTILINE
        )
        if found := pattern.search(source, at):
            at = found.end()
    return source.count("\n", 0, at) + 1

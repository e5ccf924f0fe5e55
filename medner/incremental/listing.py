"""Which files the inputs hold tonight."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from medner.errors import UsageError
from medner.incremental.hashes import hash_of
from medner.sources.reading import is_wanted
from medner.tables.storage import Listed, Storage, absolute

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listing:
    inputs: list[str]
    files: dict[str, Listed]
    """By source."""
    errors: dict[str, str]
    """Why a file or folder couldn't be listed, by source."""

    @cached_property
    def ids(self) -> set[int]:
        return set(map(hash_of, self.files))

    def covers(self, source: str) -> bool:
        """Whether a file would be in this listing if it existed."""
        if source in self.files:
            return True
        hidden = any(is_under(source, failed) for failed in self.errors)
        return not hidden and any(is_under(source, pattern) for pattern in self.inputs)


def list_inputs(storage: Storage, inputs: Sequence[str], *, may_be_empty: bool) -> Listing:
    """List files, folders, globs and URLs. With `may_be_empty`, an empty folder is no error."""
    patterns = [absolute(pattern) for pattern in inputs]
    files: dict[str, Listed] = {}
    errors: dict[str, str] = {}
    for pattern in patterns:
        found: list[Listed] = []
        clutter: list[Listed] = []
        for file in storage.find(pattern):
            (found if file.path == pattern or is_wanted(file.path) else clutter).append(file)
        if clutter:
            logger.info(
                "Files passed over as no notes: %d, such as %s", len(clutter), clutter[0].path
            )
        _check(storage, pattern, found, may_be_empty=may_be_empty)
        files |= {_source_name(file.path): file for file in found if not file.error}
        errors |= {_source_name(file.path): file.error for file in found if file.error}
    return Listing([_source_name(pattern) for pattern in patterns], _each_once(files), errors)


def _each_once(files: dict[str, Listed]) -> dict[str, Listed]:
    """Without the symbolic links to files that are listed anyway, such as `latest.csv`."""
    links = {source: file for source, file in files.items() if file.is_link}
    targets = {file.inode for file in files.values() if not file.is_link} if links else set()
    for source, link in links.items():
        if link.inode in targets:
            del files[source]
        targets.add(link.inode)
    return files


def is_under(path: str, pattern: str) -> bool:
    """Whether a path is, or lies below, something that another path or a glob names."""
    return f"{path}/".startswith(f"{pattern}/") or _matches(path.split("/"), pattern.split("/"))


def _matches(names: list[str], patterns: list[str]) -> bool:
    if not patterns or not names:
        return not patterns
    if patterns[0] == "**":
        return _matches(names, patterns[1:]) or _matches(names[1:], patterns)
    return fnmatchcase(names[0], patterns[0]) and _matches(names[1:], patterns[1:])


def _check(storage: Storage, pattern: str, found: list[Listed], *, may_be_empty: bool) -> None:
    if found:
        if found[0].path == pattern and found[0].error:
            raise UsageError(f"The input {pattern} can't be read: {found[0].error}.")
    elif not storage.exists(pattern):
        raise UsageError(f"No file matches the input {pattern}. Check the path or the glob.")
    elif may_be_empty:
        logger.warning("The input %s holds no files to read.", pattern)
    else:
        raise UsageError(f"The input {pattern} holds no files to read. Name another folder.")


def _source_name(path: str) -> str:
    # A name in another encoding than UTF-8 can't stand in a table as it is.
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")

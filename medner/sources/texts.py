"""The bare texts of local files, for training."""

import glob
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from medner.errors import UsageError
from medner.sources.reading import Part, ReadOptions, is_wanted, read_records
from medner.sources.records import Reject

logger = logging.getLogger(__name__)


def read_texts(inputs: Sequence[str]) -> Iterator[str]:
    """The non-empty texts of files, folders and globs, in a stable order. Rejects are logged."""
    paths = dict.fromkeys(path for name in inputs for path in _files(name))
    rejected: Counter[str] = Counter()
    for path in paths:
        for record in read_records(str(path), partial(open_local, path), Part(), ReadOptions()):
            if isinstance(record, Reject):
                rejected[record.reason] += 1
            elif record.text.strip():
                yield record.text
    for reason, count in rejected.items():
        logger.warning("Left out %d unreadable files or records: %s", count, reason)


def open_local(path: Path) -> BinaryIO:
    return path.open("rb")


def _files(name: str) -> list[Path]:
    if Path(name).is_file():
        return [Path(name)]
    pattern = f"{glob.escape(name)}/**" if Path(name).is_dir() else name
    files = []
    # Unlike Path.glob, this takes absolute patterns and leaves out hidden folders.
    for match in sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207
        if Path(match).is_file() and is_wanted(match):
            files.append(Path(match))
    if not files:
        raise UsageError(f"{name} matches no file. Give a file, a folder of files or a glob.")
    return files

"""Files are written in a private scratch folder, and appear only once all are complete."""

import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from medner.errors import MednerError, UsageError
from medner.tables.manifest import GENERATIONS

_PRIVATE = 0o600


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    """A path to write in place of `target`. Its parent is scratch space."""
    if target.is_dir():
        raise UsageError(f"--out {target} is a folder. Name a file.")
    with _scratch(target) as scratch:
        draft = scratch / f"draft{target.suffix}"
        yield draft
        draft.chmod(_PRIVATE)
        draft.replace(target)


@contextmanager
def new_folder(target: Path, *, kind: str) -> Iterator[Path]:
    """A folder to fill in place of `target`. Its parent is scratch space.

    Only the untouched files of an earlier export of this kind are ever replaced or removed, so
    that nobody's corrections are lost.
    """
    if target.exists() and not target.is_dir():
        raise UsageError(f"--out {target} is a file. Name a folder.")
    record = f".medner-{kind}.json"
    with _scratch(target) as scratch:
        draft = scratch / "draft"
        draft.mkdir(mode=0o700)
        yield draft
        digests = {name: _digest(draft / name) for name in _files_in(draft)}
        (draft / record).write_text(json.dumps(digests, sort_keys=True))
        for path in draft.rglob("*"):
            path.chmod(0o700 if path.is_dir() else _PRIVATE)
        if not target.exists():
            draft.rename(target)
            return
        for name in _replaceable(target, record, digests) - digests.keys():
            (target / name).unlink()
        for name in (*digests, record):
            (target / name).parent.mkdir(mode=0o700, exist_ok=True)
            (draft / name).replace(target / name)


def _replaceable(target: Path, record: str, new: dict[str, str]) -> set[str]:
    """The files of the earlier export. Raises if any other file is in the way."""
    earlier = json.loads((target / record).read_bytes()) if (target / record).exists() else {}
    present = _files_in(target, folders={str(Path(n).parent) for n in new}) & {*earlier, *new}
    for name in sorted(present):
        if _digest(target / name) not in (earlier.get(name), new.get(name)):
            raise UsageError(
                f"{target / name} was edited, or was not written by this export, and would be "
                "lost. Move it, or name another folder with --out."
            )
    return present


def _files_in(folder: Path, folders: Collection[str] = ()) -> set[str]:
    """Their relative paths: in the named folders below it, or else in all."""
    found = (
        (path for name in folders for path in (folder / name).glob("*"))
        if folders
        else folder.rglob("*")
    )
    return {str(path.relative_to(folder)) for path in found if path.is_file()}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """On the target's file system, where a rename is atomic."""
    if ":/" in str(target):
        raise UsageError(f"--out {target} is a URL. Name a local path, and upload the result.")
    if GENERATIONS in target.resolve().parts:
        raise UsageError(f"--out {target} is inside a run's tables. Name a place beside them.")
    folder = target if target.is_dir() else target.parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".medner-", dir=folder)
    except OSError as error:
        raise UsageError(f"--out {target} can't be written: {error.strerror}.") from None
    try:
        with scratch:
            yield Path(scratch.name)
    except OSError as error:
        raise MednerError(f"Writing {target} failed: {error.strerror}.") from None

"""An output folder: who may write to it, and how all of its tables change at once."""

import fcntl
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from medner.errors import MednerError, UsageError
from medner.settings import Readers
from medner.tables.manifest import GENERATIONS, MANIFEST, Manifest, parse_manifest
from medner.tables.storage import LOCK, Storage
from medner.tabulate.registry import SCHEMAS

STATE = "_state"
_CURRENT = "_current"
_WORK = "_work"
_FOLDER_MODES: dict[Readers, int] = {"owner": 0o700, "group": 0o750, "all": 0o755}


class Folder(ABC):
    """New files are written below `work`, laid out as they will be, and then committed."""

    def __init__(self, storage: Storage, root: str) -> None:
        self.storage = storage
        self.root = root
        self.work = f"{root}/{_WORK}"
        self.live = root
        """Where the files of the commit that was last read are."""

    def read_manifest(self) -> Manifest | None:
        """The last commit, if there is one. Refuses a folder that holds anything else."""
        names = set(self.storage.names(self.root)) - {"lost+found"}
        if MANIFEST in names:
            with suppress(FileNotFoundError):  # Its link is made just before the first commit.
                return parse_manifest(self.storage.read(f"{self.root}/{MANIFEST}"), self.root)
        if names and not names & {LOCK, GENERATIONS}:
            raise UsageError(
                f"--out {self.root} holds files that are not an output of `medner run`, such as "
                f"{min(names)}. Name a new or empty folder."
            )
        return None

    def _damaged(self) -> UsageError:
        return UsageError(
            f"{self.root} has lost its {MANIFEST} or some of its files, and was left as it is. "
            "Restore it, or name a new folder. To copy an output, use `rsync -a` or `cp -a`."
        )

    @abstractmethod
    def lock(self) -> AbstractContextManager[None]:
        """Keep other runs out. Raises MednerError if one is in."""

    @abstractmethod
    def commit(self, manifest: Manifest, files: dict[str, str]) -> None:
        """Make `files` the whole content. They map each relative path to where it is now."""

    def _busy(self) -> MednerError:
        return MednerError(f"Another run is writing to {self.root}. Try again when it has ended.")


class LocalFolder(Folder):
    """Each commit is a folder of hard links. The tables are reached through one symbolic link."""

    def __init__(self, storage: Storage, root: str, *, readable_by: Readers = "owner") -> None:
        super().__init__(storage, root)
        self._path = Path(root)
        self._mode = _FOLDER_MODES[readable_by]

    def read_manifest(self) -> Manifest | None:
        """The newest generation that is whole, so a copy that has lost its links goes on too."""
        try:
            linked = super().read_manifest()
            generation = newest_generation(self._path)
        except OSError as error:
            raise self._unusable(error) from None
        if generation and int(generation.name) >= (linked.generation if linked else 0):
            self.live = str(generation)
            return parse_manifest((generation / MANIFEST).read_bytes(), self.root)
        self.live = self.root
        if linked is None and self._has_remains():
            raise self._damaged()
        return linked

    def _has_remains(self) -> bool:
        """Of a commit. A first run that died while it made one has left its work beside it."""
        generations = self.storage.names(f"{self.root}/{GENERATIONS}")
        if generations == [f"{1:06}"] and Path(self.work, "finished").exists():
            generations = []
        return bool(generations) or any((self._path / name).exists() for name in (STATE, *SCHEMAS))

    @contextmanager
    def lock(self) -> Iterator[None]:
        # The kernel releases an flock when its holder dies, so there are no stale locks.
        try:
            self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(self._path / LOCK, os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise self._unusable(error) from None
        with os.fdopen(descriptor) as file:
            if not _try_lock(file.fileno()):
                raise self._busy()
            self._prepare_work()
            yield

    def commit(self, manifest: Manifest, files: dict[str, str]) -> None:
        target = Path(GENERATIONS, f"{manifest.generation:06}")
        generation = self._path / target
        self._fill(generation, manifest, files)
        names = [MANIFEST, *(name for name in (STATE, *SCHEMAS) if (generation / name).exists())]
        for name in names:
            if not os.path.lexists(self._path / name):
                self._link(name, Path(_CURRENT, name))
        self._permit(generation.parent)
        with suppress(PermissionError):  # A mount point may be another's. What is in it is ours.
            self._permit(self._path)
        self._link(_CURRENT, target)
        _sync(self._path)
        for name in names:
            # A copy of the folder may have turned the links into files.
            if not (self._path / name).is_symlink():
                self._link(name, Path(_CURRENT, name))
        self._remove_all_but(generation)

    def _prepare_work(self) -> None:
        probe = Path(self.work, ".link")
        try:
            probe.parent.mkdir(mode=0o700, exist_ok=True)
            for make_link in (probe.hardlink_to, probe.symlink_to):
                probe.unlink(missing_ok=True)
                make_link(self._path / LOCK)
            probe.unlink()
        except OSError as error:
            raise self._unusable(error) from None

    def _fill(self, generation: Path, manifest: Manifest, files: dict[str, str]) -> None:
        shutil.rmtree(generation, ignore_errors=True)  # Left by a run that died while committing.
        generation.parent.mkdir(mode=0o700, exist_ok=True)
        for name, source in files.items():
            (generation / name).parent.mkdir(parents=True, exist_ok=True)
            (generation / name).hardlink_to(source)
        for path in (*generation.rglob("*"), generation):
            self._permit(path)
            if path.is_dir():
                _sync(path)
        # Last, since it vouches for the others.
        self.storage.write(str(generation / MANIFEST), manifest.model_dump_json(indent=2).encode())
        self._permit(generation / MANIFEST)
        _sync(generation)
        _sync(generation.parent)

    def _permit(self, path: Path) -> None:
        # Keeps a folder's setgid bit, by which new files get a shared group.
        inherited = path.stat().st_mode & 0o2000
        path.chmod(self._mode | inherited if path.is_dir() else self._mode & 0o666)

    def _link(self, name: str, target: Path) -> None:
        link, temporary = self._path / name, Path(self.work, ".link")
        temporary.symlink_to(target)
        if link.is_dir() and not link.is_symlink():
            shutil.rmtree(link)
        temporary.replace(link)

    def _remove_all_but(self, live: Path) -> None:
        for name in SCHEMAS:
            if (self._path / name).is_symlink() and not (live / name).exists():
                (self._path / name).unlink()
        for generation in live.parent.iterdir():
            if generation != live and generation.is_dir():
                # A reader holds a shared lock on the manifest of the commit that it has open.
                with (generation / MANIFEST).open("a") as pin:
                    if _try_lock(pin.fileno()):
                        shutil.rmtree(generation, ignore_errors=True)

    def _unusable(self, error: OSError) -> UsageError:
        return UsageError(
            f"--out {self.root} can't be used: {error.strerror}. Name a folder that you may write "
            "to, on a file system with hard and symbolic links."
        )


def readers_of(output: Path) -> Readers:
    """Who may read an output now."""
    with suppress(OSError):
        mode = (output / GENERATIONS).stat().st_mode & 0o777
        return next(
            (readers for readers in _FOLDER_MODES if _FOLDER_MODES[readers] == mode), "owner"
        )
    return "owner"


def newest_generation(output: Path) -> Path | None:
    """The folder of the last commit that has its manifest, and all the files which that names."""
    for generation in sorted((output / GENERATIONS).glob("[0-9]*"), reverse=True):
        with suppress(FileNotFoundError, NotADirectoryError, UsageError):
            manifest = parse_manifest((generation / MANIFEST).read_bytes(), str(output))
            files = {STATE: manifest.state, **manifest.files}
            if all(set(os.listdir(generation / table)) >= set(files[table]) for table in files):  # noqa: PTH208
                return generation
    return None


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

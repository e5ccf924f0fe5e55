"""An output folder on an object store, which has neither links nor locks."""

import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from uuid import uuid4

from medner.errors import MednerError
from medner.settings import Readers
from medner.stages.filesystems import BeamStorage
from medner.tables.folder import STATE, Folder, LocalFolder
from medner.tables.manifest import MANIFEST, Manifest
from medner.tables.storage import LOCK, absolute, is_url
from medner.tabulate.registry import SCHEMAS
from medner.ticker import ticking

_LEASE_SECONDS = 300


class BucketFolder(Folder):
    """Writing the manifest is the commit. The lock is a lease that its holder keeps renewing."""

    storage: BeamStorage

    def __init__(self, storage: BeamStorage, root: str) -> None:
        super().__init__(storage, root)
        self._lease = f"{root}/{LOCK}"
        self._holder = {"host": socket.gethostname(), "pid": os.getpid(), "run": uuid4().hex}
        self._renewing = Lock()

    def read_manifest(self) -> Manifest | None:
        manifest, names = super().read_manifest(), self.storage.names(self.root)
        # A first run that died while it committed has left its work beside the tables.
        if manifest is None and STATE in names and not self.storage.names(self.work):
            raise self._damaged()
        return manifest

    @contextmanager
    def lock(self) -> Iterator[None]:
        lease, tag = self._read_lease()
        if lease and self._is_live(lease):
            raise self._busy()
        # Reading it back is for the stores that can't write on a condition.
        if not (self._write_lease(_LEASE_SECONDS, tag) and self._renew()):
            raise self._busy()
        try:
            with ticking(self._renew, seconds=_LEASE_SECONDS / 10):
                yield
        finally:
            with suppress(OSError):  # Then it runs out.
                self._renew(0)

    def commit(self, manifest: Manifest, files: dict[str, str]) -> None:
        if not self._renew():
            raise MednerError(f"Another run has taken over {self.root}. Nothing was committed.")
        for name, source in files.items():
            if source != f"{self.root}/{name}":
                self.storage.copy(source, f"{self.root}/{name}")
        self.storage.write(f"{self.root}/{MANIFEST}", manifest.model_dump_json(indent=2).encode())
        held = (
            f"{folder}/{name}"
            for folder in (STATE, *SCHEMAS)
            for name in self.storage.names(f"{self.root}/{folder}")
        )
        self.storage.delete([f"{self.root}/{name}" for name in held if name not in files])

    def _is_live(self, lease: dict) -> bool:
        if lease["expires"] < time.time():
            return False
        return lease["host"] != self._holder["host"] or _is_running(lease["pid"])

    def _renew(self, seconds: float = _LEASE_SECONDS) -> bool:
        """False if the lease is another run's."""
        with self._renewing:
            lease, tag = self._read_lease()
            return lease.get("run") == self._holder["run"] and self._write_lease(seconds, tag)

    def _read_lease(self) -> tuple[dict, str | None]:
        if not self.storage.exists(self._lease):
            return {}, None
        content, tag = self.storage.store(self._lease).read_tagged(self._lease)
        return json.loads(content or "{}"), tag  # A local output's lock file is empty.

    def _write_lease(self, seconds: float, tag: str | None) -> bool:
        """False if another run has written it since it had this tag."""
        content = json.dumps(self._holder | {"expires": time.time() + seconds}).encode()
        try:
            self.storage.store(self._lease).write_if(self._lease, content, tag)
        except FileExistsError:
            return False
        return True


def _is_running(pid: int) -> bool:
    try:
        os.getpgid(pid)
    except ProcessLookupError:
        return False
    return True


def open_folder(storage: BeamStorage, out: str, *, readable_by: Readers) -> Folder:
    root = absolute(out)
    if is_url(root):
        return BucketFolder(storage, root)
    return LocalFolder(storage, root, readable_by=readable_by)

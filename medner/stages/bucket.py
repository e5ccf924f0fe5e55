"""An output folder on an object store, which has neither links nor locks."""

import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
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

    @contextmanager
    def lock(self) -> Iterator[None]:
        if self.storage.exists(self._lease) and self._is_live(self._read_lease()):
            raise self._busy()
        self._write_lease(time.time() + _LEASE_SECONDS)
        try:
            with ticking(self._renew, seconds=_LEASE_SECONDS / 10):
                yield
        finally:
            if self._is_ours():
                self._write_lease(0)

    def commit(self, manifest: Manifest, files: dict[str, str]) -> None:
        if not self._is_ours():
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

    def _is_ours(self) -> bool:
        return self._read_lease()["run"] == self._holder["run"]

    def _renew(self) -> None:
        if self._is_ours():
            self._write_lease(time.time() + _LEASE_SECONDS)

    def _read_lease(self) -> dict:
        return json.loads(self.storage.read(self._lease))

    def _write_lease(self, expires: float) -> None:
        self.storage.write(self._lease, json.dumps(self._holder | {"expires": expires}).encode())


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

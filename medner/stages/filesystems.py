"""Storage that also reaches URLs: s3://, and those of Beam's other file systems, such as gs://."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import TYPE_CHECKING, BinaryIO

from apache_beam.io.filesystem import CompressionTypes, FileSystem
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from medner.errors import UsageError
from medner.incremental.listing import is_under
from medner.tables.storage import LOCK, Listed, Storage, is_url

if TYPE_CHECKING:
    from medner.stages.s3 import S3Store

_AS_IT_IS = CompressionTypes.UNCOMPRESSED


class BeamStore:
    """One of Beam's file systems, with the methods of S3Store. It writes on no condition."""

    def __init__(self, system: FileSystem) -> None:
        self._system = system

    def open(self, url: str) -> BinaryIO:
        return self._system.open(url, compression_type=_AS_IT_IS)

    def exists(self, url: str) -> bool:
        return self._system.exists(url)

    def create(self, url: str) -> AbstractContextManager[BinaryIO]:
        return self._system.create(url, compression_type=_AS_IT_IS)

    def copy(self, source: str, target: str) -> None:
        self._system.copy([source], [target])

    def delete(self, urls: list[str]) -> None:
        self._system.delete(urls)

    def under(self, prefix: str) -> Iterator[Listed]:
        pattern = re.sub(r"[*?[]", r"[\g<0>]", prefix) + "**"
        for file in self._system.match([pattern])[0].metadata_list:
            yield Listed(file.path, file.size_in_bytes, file.last_updated_in_seconds)

    def read_tagged(self, url: str) -> tuple[bytes, str | None]:
        with self.open(url) as file:
            return file.read(), None

    def write_if(self, url: str, content: bytes, tag: str | None) -> None:
        with self.create(url) as file:
            file.write(content)


class BeamStorage(Storage):
    """The flags hold the endpoints and credentials, and travel with this object to the workers."""

    def __init__(self, flags: Sequence[str]) -> None:
        self._flags = tuple(flags)

    def open(self, path: str) -> BinaryIO:
        return self.store(path).open(path) if is_url(path) else super().open(path)

    def exists(self, path: str) -> bool:
        return self.store(path).exists(path) if is_url(path) else super().exists(path)

    def create(self, path: str) -> AbstractContextManager[BinaryIO]:
        return self.store(path).create(path) if is_url(path) else super().create(path)

    def copy(self, source: str, target: str) -> None:
        self.store(source).copy(source, target)

    def delete(self, paths: list[str]) -> None:
        if paths:
            self.store(paths[0]).delete(paths)

    def delete_folder(self, folder: str) -> None:
        if is_url(folder):
            self.delete([file.path for file in self._list(f"{folder}/")])
        else:
            super().delete_folder(folder)

    def names(self, folder: str) -> list[str]:
        if not is_url(folder):
            return super().names(folder)
        paths = (file.path.removeprefix(f"{folder}/") for file in self._list(f"{folder}/"))
        return sorted({path.partition("/")[0] for path in paths})

    def find(self, pattern: str) -> Iterator[Listed]:
        if not is_url(pattern):
            yield from super().find(pattern)
            return
        prefix = re.split(r"[*?[]", pattern)[0]
        files = self._list(prefix if prefix.count("/") > 2 else f"{prefix}/")
        outputs = tuple(f.path.removesuffix(LOCK) for f in files if f.path.endswith(f"/{LOCK}"))
        for file in files:
            is_hidden = "/." in file.path.removeprefix(prefix) or file.path.startswith(outputs)
            if is_under(file.path, pattern) and not is_hidden:
                yield file

    def store(self, url: str) -> "S3Store | BeamStore":
        if url.startswith("s3://") and find_spec("boto3"):
            from medner.stages.s3 import S3Store

            return S3Store(self._flags)
        FileSystems.set_options(PipelineOptions(list(self._flags)))
        try:
            if not url.startswith("s3://"):
                return BeamStore(FileSystems.get_filesystem(url))
        except ValueError:
            pass
        raise UsageError(
            f"No file system is installed for {url}. For s3://, run pip install '.[s3]' in "
            "medner's folder; for gs://, pip install 'apache-beam[gcp]'."
        )

    def _list(self, prefix: str) -> list[Listed]:
        try:
            files = list(self.store(prefix).under(prefix))
        except PermissionError as error:
            raise UsageError(
                f"{prefix} may not be listed: {error.strerror}. Check the credentials and the "
                "bucket's policy."
            ) from None
        return sorted(file for file in files if not file.path.endswith("/"))

"""Storage that also reaches the URLs of Beam's file systems, such as s3:// and gs://."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import BinaryIO

from apache_beam.io.filesystem import CompressionTypes, FileSystem
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from medner.errors import UsageError
from medner.incremental.listing import is_under
from medner.tables.storage import LOCK, Listed, Storage, is_url

_AS_IT_IS = CompressionTypes.UNCOMPRESSED


class BeamStorage(Storage):
    """The flags hold the endpoints and credentials, and travel with this object to the workers."""

    def __init__(self, flags: Sequence[str]) -> None:
        self._flags = list(flags)

    def open(self, path: str) -> BinaryIO:
        if not is_url(path):
            return super().open(path)
        return self._system(path).open(path, compression_type=_AS_IT_IS)

    def exists(self, path: str) -> bool:
        return self._system(path).exists(path) if is_url(path) else super().exists(path)

    def create(self, path: str) -> AbstractContextManager[BinaryIO]:
        if not is_url(path):
            return super().create(path)
        return self._system(path).create(path, compression_type=_AS_IT_IS)

    def copy(self, source: str, target: str) -> None:
        self._system(source).copy([source], [target])

    def delete(self, paths: list[str]) -> None:
        if paths:
            self._system(paths[0]).delete(paths)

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

    def _list(self, prefix: str) -> list[Listed]:
        pattern = re.sub(r"[*?[]", r"[\g<0>]", prefix) + "**"
        files = self._system(prefix).match([pattern])[0].metadata_list
        return sorted(
            Listed(file.path, file.size_in_bytes, file.last_updated_in_seconds)
            for file in files
            if not file.path.endswith("/")
        )

    def _system(self, url: str) -> FileSystem:
        FileSystems.set_options(PipelineOptions(self._flags))
        try:
            return FileSystems.get_filesystem(url)
        except ValueError:
            raise UsageError(
                f"No file system is installed for {url}. For s3://, run pip install '.[s3]' in "
                "medner's folder; for gs://, pip install 'apache-beam[gcp]'."
            ) from None

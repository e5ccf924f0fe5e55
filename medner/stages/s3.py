"""S3 and the stores that imitate it, under Beam's flags.

Beam's own client makes a connection for each request, can't write on a condition, and sends
checksums and addresses that Alibaba's, Tencent's and Huawei's stores refuse.
"""

import errno
import io
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

import boto3
from apache_beam.io.aws.clients.client_options import get_client_kwargs
from apache_beam.options.pipeline_options import PipelineOptions, S3Options
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from medner.errors import UsageError
from medner.tables.storage import Listed

_NEEDS_BUCKET_IN_HOST = re.compile(r"\.(aliyuncs|myqcloud|myhuaweicloud)\.\w+(:\d+)?/?$")
_ERRNOS = {403: errno.EACCES, 404: errno.ENOENT, 409: errno.EEXIST, 412: errno.EEXIST}
_BLOCK_BYTES = 8 << 20
_THREADS = 8


class S3Store:
    """Whatever goes wrong in the store is an OSError, as it is on a disk."""

    def __init__(self, flags: tuple[str, ...]) -> None:
        self.client = _client(flags, os.getpid())

    def open(self, url: str) -> BinaryIO:
        size = self._call("head_object", url)["ContentLength"]
        return cast(BinaryIO, io.BufferedReader(_Object(self, url, size), _BLOCK_BYTES))

    def exists(self, url: str) -> bool:
        try:
            return bool(_place(url)["Key"] and self._call("head_object", url))
        except FileNotFoundError:
            return False

    @contextmanager
    def create(self, url: str) -> Iterator[BinaryIO]:
        with SpooledTemporaryFile(4 * _BLOCK_BYTES) as file:
            yield cast(BinaryIO, file)
            is_small = file.tell() <= 4 * _BLOCK_BYTES
            file.seek(0)
            if is_small:
                self._call("put_object", url, Body=file.read())
            else:
                self._call("upload_fileobj", url, Fileobj=file)

    def copy(self, source: str, target: str) -> None:
        self._call("copy", target, CopySource=_place(source))

    def delete(self, urls: list[str]) -> None:
        # One by one: the request for many has to carry a checksum.
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(lambda url: self._call("delete_object", url), urls))

    def under(self, prefix: str) -> Iterator[Listed]:
        bucket, key = _place(prefix).values()
        with _as_os_error(prefix):
            pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=key)
            for item in (item for page in pages for item in page.get("Contents", ())):
                modified = item["LastModified"].timestamp()
                yield Listed(f"s3://{bucket}/{item['Key']}", item["Size"], modified)

    def read_tagged(self, url: str) -> tuple[bytes, str | None]:
        response = self._call("get_object", url)
        with _as_os_error(url):
            return response["Body"].read(), response["ETag"]

    def write_if(self, url: str, content: bytes, tag: str | None) -> None:
        """Raises FileExistsError unless the object still has this tag, or with None is absent."""
        condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
        try:
            self._call("put_object", url, Body=content, **condition)
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            self._call("put_object", url, Body=content)

    def read_range(self, url: str, start: int, stop: int) -> bytes:
        response = self._call("get_object", url, Range=f"bytes={start}-{stop - 1}")
        with _as_os_error(url):
            return response["Body"].read()

    def _call(self, method: str, url: str, **arguments: Any) -> Any:
        with _as_os_error(url):
            return getattr(self.client, method)(**_place(url), **arguments)


class _Object(io.RawIOBase):
    def __init__(self, store: S3Store, url: str, size: int) -> None:
        self._store, self._url, self._size, self._position = store, url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._next(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._next(self._size)

    def _next(self, most: int) -> bytes:
        start, stop = self._position, min(self._position + most, self._size)
        data = self._store.read_range(self._url, start, stop) if start < stop else b""
        self._position += len(data)
        return data


@cache
def _client(flags: tuple[str, ...], process: int) -> Any:
    """One for each process, since a forked worker mustn't share its parent's connections."""
    options = PipelineOptions(list(flags))
    settings = get_client_kwargs(options, S3Options)
    config = Config(
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        retries={"mode": "standard", "max_attempts": 6},
    )
    session = boto3.session.Session()
    client = session.client("s3", config=config, **settings)
    if _NEEDS_BUCKET_IN_HOST.search(client.meta.endpoint_url):
        config = config.merge(Config(s3={"addressing_style": "virtual"}))
        client = session.client("s3", config=config, **settings)
    return client


def _place(url: str) -> dict[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


@contextmanager
def _as_os_error(url: str) -> Iterator[None]:
    try:
        yield
    except NoCredentialsError:
        raise UsageError(
            f"There are no credentials for {url}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from None
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        if code == "NoSuchBucket":
            raise UsageError(
                f"There is no bucket {_place(url)['Bucket']}. Check its name and --s3_endpoint_url."
            ) from None
        number = errno.ENOTSUP if code == "NotImplemented" else _ERRNOS.get(status, errno.EIO)
        raise OSError(number, f"The store answered {status} {code}", url) from None
    except (BotoCoreError, Boto3Error) as error:
        raise OSError(errno.EIO, f"The store can't be used ({type(error).__name__})", url) from None

"""Office's two containers: a zip file of XML, and the compound file of before 2007."""

import io
from zipfile import ZipFile

from medner.sources import limits
from medner.sources.records import UnreadableError


def open_package(data: bytes) -> ZipFile:
    package = ZipFile(io.BytesIO(data))
    size = sum(member.file_size for member in package.infolist())
    limits.check_size(size, limits.MAX_UNPACKED_BYTES)
    return package


def refuse_password(compound_file: bytes) -> None:
    """Office wraps any file that has a password in its old container."""
    if "EncryptedPackage".encode("utf-16-le") in compound_file:
        raise UnreadableError("encrypted", "The file has a password. Save it without one.")

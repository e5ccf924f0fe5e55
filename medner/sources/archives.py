"""The files inside gzip and zip files."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import BinaryIO, cast
from zipfile import ZipFile, ZipInfo

from medner.sources import limits
from medner.sources.decoding import decode
from medner.sources.formats import is_wanted
from medner.sources.records import Part, ReadOptions, UnreadableError

OpenFile = Callable[[], BinaryIO]

_HIDDEN_FOLDER = re.compile(r"(^|/)\.\w")
_ENCRYPTED_FLAG = 0x1
_UTF8_NAME_FLAG = 0x800


@dataclass
class Allowance:
    """How much a file may unpack to. Archives inside it draw on the same allowance."""

    limit: int
    used: int = 0

    @classmethod
    def of(cls, stream: BinaryIO) -> "Allowance":
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        return cls(max(limits.MAX_UNPACKED_BYTES, limits.MAX_UNPACKED_RATIO * size))

    def use(self, size: int) -> None:
        self.used += size
        limits.check_size(self.used, self.limit)


def open_gzip(stream: BinaryIO, allowance: Allowance) -> BinaryIO:
    # gzip records no size that can be trusted, so measure it before any record is given out.
    with gzip.open(stream) as file, suppress(EOFError, gzip.BadGzipFile, zlib.error):
        while block := file.read(limits.MIB):
            allowance.use(len(block))
    stream.seek(0)
    return cast(BinaryIO, gzip.open(stream))


def zip_members(
    stream: BinaryIO, part: Part, allowance: Allowance
) -> Iterator[tuple[str, OpenFile]]:
    """The name of each wanted member of a part, and how to open it."""
    with ZipFile(stream) as archive:
        members = _wanted(archive, allowance)
        for name, member in list(members.items())[part.first : part.stop]:
            yield name, partial(_open_member, archive, member)


def split_zip(stream: BinaryIO, start: Part, options: ReadOptions, target_bytes: int) -> list[Part]:
    allowance = Allowance.of(stream)
    firsts, size = [0], 0
    with ZipFile(stream) as archive:
        for number, member in enumerate(_wanted(archive, allowance).values()):
            if size >= target_bytes:
                firsts.append(number)
                size = 0
            size += member.file_size
    return [Part(first, stop) for first, stop in zip_longest(firsts, firsts[1:])]


def _wanted(archive: ZipFile, allowance: Allowance) -> dict[str, ZipInfo]:
    members: dict[str, ZipInfo] = {}
    for number, member in enumerate(archive.infolist(), 1):
        name = _name_of(member)
        if not member.is_dir() and is_wanted(name) and not _HIDDEN_FOLDER.search(name):
            members[f"{number}:{name}" if name in members else name] = member
    # zipfile never gives more of a member than its declared size.
    allowance.use(sum(member.file_size for member in members.values()))
    return members


def _name_of(member: ZipInfo) -> str:
    """Windows writes names in the system's encoding, without saying which that is."""
    if not member.flag_bits & _UTF8_NAME_FLAG and not member.filename.isascii():
        with suppress(UnreadableError, UnicodeEncodeError):
            return decode(member.filename.encode("cp437"))
    return member.filename


def _open_member(archive: ZipFile, member: ZipInfo) -> BinaryIO:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise UnreadableError("encrypted", "The zip file has a password. Unpack it first.")
    return cast(BinaryIO, archive.open(member))

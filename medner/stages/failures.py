"""Errors that are safe to log. A library's own message may quote a patient's text."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from medner.errors import MednerError, UsageError
from medner.incremental.work import Work


def describe(error: BaseException) -> str:
    """An error's type and place, and its message only if that can't hold a document's text."""
    if isinstance(error, MednerError | OSError):
        return f"{type(error).__name__} ({error})"
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    place = "".join(f" at {'/'.join(Path(f.filename).parts[-2:])}:{f.lineno}" for f in frames)
    return type(error).__name__ + place


@contextmanager
def safe_errors(activity: str) -> Iterator[None]:
    """Let only MednerErrors out, without the notes that Beam adds to them."""
    try:
        yield
    except MednerError as error:
        raise type(error)(str(error).partition(" [while running ")[0]) from None
    except Exception as error:
        raise MednerError(
            f"{activity} failed with {describe(error)}. The earlier tables are intact, and the "
            "next run goes on from the finished work."
        ) from None


def as_bytes(error: MednerError) -> bytes:
    return f"{error.exit_code}{error}".encode(errors="replace")


def from_bytes(report: bytes) -> MednerError:
    kind = UsageError if int(report[:1]) == UsageError.exit_code else MednerError
    return kind(report[1:].decode())


@contextmanager
def reporting_to(work: Work) -> Iterator[None]:
    """Leave a worker's error where the run finds it: a cluster would bury it in its own."""
    try:
        yield
    except MednerError as error:
        with suppress(OSError):
            work.storage.write(f"{work.scratch}/error", as_bytes(error))
        raise


def reported_error(work: Work) -> MednerError | None:
    path = f"{work.scratch}/error"
    return from_bytes(work.storage.read(path)) if work.storage.exists(path) else None

"""The text of a labelled file."""

import logging
from pathlib import Path

from medner.errors import UsageError
from medner.sources.decoding import decode
from medner.sources.readable import REPLACEMENT
from medner.sources.records import UnreadableError

_log = logging.getLogger(__name__)


def read_text(path: Path) -> str:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnreadableError:
        raise UsageError(f"{path} is not a text file. Unpack it, or export it as JSON.") from None
    if invalid := text.count(REPLACEMENT):
        _log.warning("%s: %d characters are invalid, and were read as U+FFFD", path, invalid)
    return text

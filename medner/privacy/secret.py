"""The secret, and all that is derived from it: pseudonyms, placeholders and the dates' offsets."""

import hmac
import os
import secrets
from datetime import timedelta
from pathlib import Path

from medner.errors import UsageError

_SHORTEST = 32
_FEWEST_DISTINCT_BYTES = 8
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_LETTERS_OF_PLACEHOLDER = 4
# Whole weeks keep 上周三 true. Near a whole year, a birthday would hardly move.
_WEEKS_BACK = [weeks for weeks in range(156) if 5 <= weeks % 52 <= 47]


class Secret:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def pseudonym(self, role: str, value: str) -> str:
        """16 hexadecimal digits, as a doc_id has."""
        return self._digest(role, value)[:8].hex()

    def placeholder(self, patient: str, kind: str, term: str) -> str:
        """Letters only, so that nothing takes it for a number."""
        digest = self._digest("placeholder", patient, "".join(term.split()))
        letters = (_LETTERS[byte % len(_LETTERS)] for byte in digest[:_LETTERS_OF_PLACEHOLDER])
        return f"[{kind.upper()}-{''.join(letters)}]"

    def offset(self, patient: str) -> timedelta:
        number = int.from_bytes(self._digest("offset", patient))
        return timedelta(weeks=-_WEEKS_BACK[number % len(_WEEKS_BACK)])

    def _digest(self, *parts: str) -> bytes:
        return hmac.digest(self._key, "\x1f".join(parts).encode(), "sha256")


def load_secret(path: Path) -> Secret:
    """A missing file is created, for its owner alone."""
    try:
        if not os.path.lexists(path):
            _create(path)
        key = path.read_bytes().strip()
    except OSError as error:
        raise UsageError(f"--secret {path} can't be used: {error.strerror}.") from None
    if len(key) < _SHORTEST or len(set(key)) < _FEWEST_DISTINCT_BYTES:
        raise UsageError(
            f"--secret {path} could be guessed: it needs at least {_SHORTEST} random characters. "
            "Name a file that doesn't exist yet, and a secret is made there."
        )
    return Secret(key)


def _create(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(secrets.token_hex(_SHORTEST) + "\n")
        file.flush()
        os.fsync(file.fileno())

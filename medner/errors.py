"""The errors that users are meant to read. None may quote a document's text."""


class MednerError(Exception):
    """A failure whose message names the cause and the fix. Commands exit with 1."""

    exit_code = 1


class UsageError(MednerError):
    """A wrong call: a bad option, path, model or data file. Commands exit with 2."""

    exit_code = 2

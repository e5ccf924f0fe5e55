"""Beam for the commands that need it, without the half of its import that they don't."""

import gc
import logging
import sys
from importlib import import_module

# Beam takes these up if it finds them. They are for data frames, databases and remote files.
_OPTIONAL = (
    "pandas",
    "bson",
    "apache_beam.io.gcp.bigquery",
    "apache_beam.io.aws.s3filesystem",
    "apache_beam.io.azure.blobstoragefilesystem",
    "apache_beam.io.gcp.gcsfilesystem",
    "apache_beam.io.hadoopfilesystem",
)


def import_beam(*, is_local: bool) -> None:
    """With `is_local`, it will see no other runner and no URL."""
    hidden = [name for name in _OPTIONAL if is_local and name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None means not installed.
    logging.disable(logging.WARNING)  # It warns of the libraries that it misses.
    gc.freeze()  # What was imported so far is no garbage, and would be swept in vain.
    try:
        import_module("apache_beam")
        gc.freeze()
    finally:
        logging.disable(logging.NOTSET)
        for name in hidden:
            del sys.modules[name]

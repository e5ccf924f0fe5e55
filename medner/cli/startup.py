"""A quicker start for the commands that users wait for."""

import gc
import logging
import sys
from importlib import import_module

# Beam takes these up if it finds them. They are for data frames, databases and remote files.
_OPTIONAL_FOR_BEAM = (
    "pandas",
    "bson",
    "apache_beam.io.gcp.bigquery",
    "apache_beam.io.aws.s3filesystem",
    "apache_beam.io.azure.blobstoragefilesystem",
    "apache_beam.io.gcp.gcsfilesystem",
    "apache_beam.io.hadoopfilesystem",
)


def import_array_libraries() -> None:
    """On first use, Arrow looks for pandas and numba for BLAS, YAML and cffi, all needless here.

    Importing those would take a quarter of the start-up.
    """
    with _Hiding(("pandas", "scipy.linalg", "yaml", "cffi")):
        import_module("numba.np.arraymath")
        import_module("pyarrow").array([])


def import_beam(*, is_local: bool) -> None:
    """With `is_local`, it will see no other runner and no URL, which halves its import."""
    logging.disable(logging.WARNING)  # It warns of the libraries that it misses.
    gc.freeze()  # What was imported so far is no garbage, and would be swept in vain.
    try:
        with _Hiding(_OPTIONAL_FOR_BEAM if is_local else ()):
            import_module("apache_beam")
        gc.freeze()
    finally:
        logging.disable(logging.NOTSET)


class _Hiding:
    """Within its block, modules that are not yet imported seem not to be installed."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        self._modules = modules

    def __enter__(self) -> None:
        sys.meta_path.insert(0, self)

    def __exit__(self, *error: object) -> None:
        sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in self._modules:
            raise ModuleNotFoundError(name=name)

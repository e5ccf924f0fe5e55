"""A quicker start for the commands that users wait for."""

import sys
from importlib import import_module


class _Hiding:
    """A finder for `sys.meta_path` that makes some packages seem not to be installed."""

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name in ("pandas", "scipy.linalg", "yaml", "cffi"):
            raise ModuleNotFoundError(name=name)


def import_array_libraries() -> None:
    """On first use, Arrow looks for pandas and numba for BLAS, YAML and cffi, all needless here.

    Importing those would take a quarter of the start-up.
    """
    sys.meta_path.insert(0, _Hiding)
    try:
        import_module("numba.np.arraymath")
        import_module("pyarrow").array([])
    finally:
        sys.meta_path.remove(_Hiding)

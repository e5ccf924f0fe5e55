"""Lets a worker use one batch's memory for the next."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's numbers for these settings
_MEGABYTE = 1 << 20


def keep_freed_memory() -> None:
    """Otherwise arrays go back to the kernel, which clears them again for the next batch.

    Dask tells its workers to return even small ones.
    """
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_MMAP_THRESHOLD, 32 * _MEGABYTE)
        library.mallopt(_TRIM_THRESHOLD, 128 * _MEGABYTE)

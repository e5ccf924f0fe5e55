"""The array types of the hot path, and the decorator for its compiled loops."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int32]
Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile a loop over arrays on first use, and keep the machine code for later runs."""
    return cast(_Function, numba.njit(cache=True, nogil=True)(function))


def inner_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing. Without reference counting, its calls are far cheaper."""
    return cast(_Function, numba.njit(cache=True, nogil=True, _nrt=False)(function))


def vector_kernel(function: _Function) -> _Function:
    """An inner kernel for finite numbers, which the compiler may fuse and work on in vectors."""
    options = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "nnan", "nsz"}}
    return cast(
        _Function, numba.njit(cache=True, nogil=True, forceinline=True, **options)(function)
    )


def offsets_of(lengths: Ints) -> Ints:
    """Where each of some consecutive runs starts, followed by where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def forget_outdated_kernels(package: Path) -> None:
    """numba notices a change to a kernel's own file, but not to what it uses from others."""
    with suppress(OSError):  # a read-only install can't have changed
        changed = max((file.stat().st_mtime for file in package.rglob("*.py")), default=0)
        for index in package.rglob("*.nbi"):
            if index.stat().st_mtime < changed:
                index.unlink(missing_ok=True)


forget_outdated_kernels(Path(__file__).parent)

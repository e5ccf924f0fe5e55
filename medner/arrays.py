"""The array types of the hot path, and the decorator for its compiled loops."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Codes = NDArray[np.int32]
Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

logger = logging.getLogger(__name__)

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile a loop over arrays on first use, and keep the machine code for later runs."""
    return _compiled(function)


def inner_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing. Without reference counting, its calls are far cheaper."""
    return _compiled(function, _nrt=False)


def vector_kernel(function: _Function) -> _Function:
    """An inner kernel for finite numbers, which the compiler may fuse and work on in vectors."""
    fastmath = {"contract", "nnan", "nsz"}
    return _compiled(function, _nrt=False, forceinline=True, error_model="numpy", fastmath=fastmath)


def offsets_of(lengths: Ints) -> Ints:
    """Where each of some consecutive runs starts, followed by where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def _compiled(function: _Function, **options: object) -> _Function:
    jit = partial(numba.njit, nogil=True, no_cfunc_wrapper=True, **options)
    try:
        return cast(_Function, jit(cache=True)(function))
    except RuntimeError:  # Neither the package nor a home folder can be written to.
        return cast(_Function, jit(cache=False)(function))


class _FirstCompilation(event.Listener):
    """Says why nothing seems to happen."""

    has_spoken = False
    is_kept = False

    def on_start(self, compilation: event.Event) -> None:
        dispatcher = compilation.data["dispatcher"]
        if not self.has_spoken and dispatcher.py_func.__module__.startswith("medner."):
            self.has_spoken = True
            self.is_kept = dispatcher.stats.cache_path is not None
            logger.info(
                "Compiling medner's loops for this processor, which takes some seconds. %s",
                "Later runs start at once."
                if self.is_kept
                else "To keep them for later runs, set NUMBA_CACHE_DIR to a folder of your own.",
            )

    def on_end(self, compilation: event.Event) -> None:
        pass


def is_first_run() -> bool:
    """Whether this process has had to compile a loop, and could keep it for later ones."""
    return _FIRST_COMPILATION.is_kept


def forget_outdated_kernels(package: Path) -> None:
    """numba notices a change to a kernel's own file, but not to the files that it imports."""
    with suppress(OSError):  # a read-only install can't have changed
        changed = {file: file.stat().st_mtime for file in package.rglob("*.py")}
        latest, imports_of = max(changed.values(), default=0), cache(partial(_imports, package))
        for index in package.rglob("*.nbi"):
            if (compiled := index.stat().st_mtime) >= latest:
                continue
            used = [index.parents[1] / f"{index.name.split('.')[0]}.py"]
            for file in used:
                if changed.get(file, latest) > compiled:
                    index.unlink(missing_ok=True)
                    break
                used += [other for other in imports_of(file) if other not in used]


def _imports(package: Path, file: Path) -> list[Path]:
    modules = re.findall(rf"^from {package.name}\.([\w.]+) import", file.read_text("utf-8"), re.M)
    files = (package / f"{module.replace('.', '/')}.py" for module in modules)
    return [file for file in files if file.exists()]


_FIRST_COMPILATION = _FirstCompilation()
event.register("numba:compile", _FIRST_COMPILATION)
forget_outdated_kernels(Path(__file__).parent)

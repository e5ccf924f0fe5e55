"""A periodic call beside a long piece of work."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# A process forked in the middle of a call would inherit whatever locks that call holds.
_calling = threading.Lock()
os.register_at_fork(
    before=_calling.acquire, after_in_parent=_calling.release, after_in_child=_calling.release
)


@contextmanager
def ticking(call: Callable[[], object], *, seconds: float) -> Iterator[None]:
    """Call a function every so often while the block runs. A tick that fails is skipped."""
    stopped = threading.Event()

    def tick() -> None:
        while not stopped.wait(seconds):
            with _calling, suppress(Exception):  # Each store's client has errors of its own.
                call()

    thread = threading.Thread(target=tick, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()

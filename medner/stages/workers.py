"""Forked workers that take shards one by one. A shard that kills its worker stops no other."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkProcess
from pathlib import Path
from typing import Any, cast

from medner.errors import MednerError
from medner.stages.failures import as_bytes, from_bytes, safe_errors

Divide = Callable[[Any], Sequence[Any]]
"""Gives smaller shards for one that has killed its worker, or rejects what it holds."""

_FORK = multiprocessing.get_context("fork")
_NEXT, _DONE = b"next", b"done"
_MOST_DEATHS_IN_A_ROW = 9

_parent: Connection | None = None
"""In a forked worker, where it asks for shards."""


def claim(_: object, shards: Sequence[Any]) -> Iterator[Any]:
    """The shards of this process. Each is finished, to the pipeline's end, before the next."""
    if _parent is None:
        yield from shards
        return
    while True:
        _parent.send_bytes(_NEXT)
        if not (claimed := _parent.recv()):
            return
        yield from claimed


@dataclass
class _Worker:
    process: ForkProcess
    claimed: Sequence[Any] = ()


class Workers:
    def __init__(self, run: Callable[[], object], shards: Sequence[Any], divide: Divide | None):
        self._run, self._waiting, self._divide = run, deque(shards), divide
        self._running: dict[Connection, _Worker] = {}
        self._deaths_in_a_row = 0

    def run(self, count: int) -> None:
        try:
            for _ in range(count):
                self._start()
            while self._running:
                for line in cast(list[Connection], wait(list(self._running))):
                    try:
                        self._answer(line, line.recv_bytes())
                    except (EOFError, ConnectionError):
                        self._replace(self._running.pop(line))
        finally:
            for worker in self._running.values():
                worker.process.kill()
                worker.process.join()

    def _start(self) -> None:
        ours, theirs = _FORK.Pipe()
        process = _FORK.Process(target=_work, args=(self._run, theirs))
        process.start()
        self._running[ours] = _Worker(process)
        theirs.close()

    def _answer(self, line: Connection, message: bytes) -> None:
        worker = self._running[line]
        if message == _NEXT:
            if worker.claimed:
                self._deaths_in_a_row = 0
            # After a death the smallest goes first, which shows whether any work can be done.
            take = self._waiting.pop if self._deaths_in_a_row else self._waiting.popleft
            worker.claimed = [take()] if self._waiting else []
            line.send(worker.claimed)
        elif message == _DONE:
            worker.process.kill()
            self._running.pop(line).process.join()
        else:
            raise from_bytes(message)

    def _replace(self, dead: _Worker) -> None:
        dead.process.join()
        self._deaths_in_a_row += 1
        if not (self._divide and dead.claimed) or self._deaths_in_a_row > _MOST_DEATHS_IN_A_ROW:
            raise MednerError(
                f"A worker died with status {dead.process.exitcode}, perhaps for lack of memory. "
                "The earlier tables are intact. Run again, if need be with fewer --workers."
            )
        self._waiting.extendleft(self._divide(*dead.claimed))
        self._start()


def _work(run: Callable[[], object], parent: Connection) -> None:
    global _parent
    _parent = parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # If memory runs out, Linux should end a worker, and not the run or another program.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("500")
    # torch's threads don't survive a fork, and it would wait for them for ever.
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        with safe_errors("A worker"):
            run()
    except MednerError as error:
        parent.send_bytes(as_bytes(error))
    else:
        parent.send_bytes(_DONE)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

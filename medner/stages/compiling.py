"""Sharing the first run's compiling among the cores."""

import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from medner.arrays import is_first_run
from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.extractor import Extractor
from medner.stages.chunks import PROBES


def compile_side_by_side(extractor: Extractor) -> None:
    """Other processes compile the tagger's and the linker's loops, while this one does the rules'.

    They leave the machine code in numba's cache. Whatever they miss is compiled on first use.
    """
    if not is_first_run():
        return
    batch = extractor.prepare(PROBES)
    # In place of the tagger's entities: known terms for the rules, and unknown ones to link.
    known = replace(batch, entities=batch.matches)
    unknown = replace(batch, entities=Entities.of(batch.sentences, 0, ["disease"], Origin.RULE))
    fork = multiprocessing.get_context("fork")
    others = [
        fork.Process(target=_try, args=(extractor.tag, batch)),
        fork.Process(target=_try, args=(extractor.link, unknown)),
    ]
    for process in others:
        process.start()
    _try(lambda batch: extractor.annotate(extractor.find(batch)), known)
    for process in others:
        process.join()


def _try(step: Callable[[Batch], Batch], batch: Batch) -> None:
    with suppress(Exception):  # The run itself meets any fault again, and reports it safely.
        step(batch)

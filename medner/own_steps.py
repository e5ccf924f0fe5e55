"""Loads the steps that users add to the extractor."""

import pkgutil
import runpy
from collections.abc import Callable, Iterable

from medner.batch import Batch
from medner.errors import MednerError, UsageError
from medner.settings import OwnStep


def load_step(step: OwnStep) -> Callable[[Batch], Batch]:
    function = step.function if callable(step.function) else _imported(step.function)

    def checked(batch: Batch) -> Batch:
        if not isinstance(result := function(batch), Batch):
            raise MednerError(f"The step {_name_of(step)} must return a batch.")
        return result

    return checked


def describe_steps(steps: Iterable[OwnStep]) -> list[tuple[str, str, str]]:
    """For the fingerprint. A step's file may move without changing it."""
    return [(_name_of(step), step.after, step.version) for step in steps]


def _name_of(step: OwnStep) -> str:
    if isinstance(step.function, str):
        return step.function.rpartition(":")[2]
    return getattr(step.function, "__name__", type(step.function).__name__)


def _imported(reference: str) -> Callable[[Batch], Batch]:
    place, _, name = reference.rpartition(":")
    try:
        if place.endswith(".py"):
            return runpy.run_path(place)[name]
        return pkgutil.resolve_name(reference)
    except Exception as error:
        raise UsageError(
            f"Can't load the step {reference} ({type(error).__name__}: {error}). "
            "Name it as file.py:function or module:function."
        ) from None

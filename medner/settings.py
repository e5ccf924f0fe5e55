"""What decides the result for a text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

from medner.errors import UsageError

Profile = Literal["auto", "emr", "tcm"]
Device = Literal["auto", "cpu", "cuda"]
Readers = Literal["owner", "group", "all"]
Stage = Literal["tag", "find", "correct", "annotate", "link"]


@dataclass(frozen=True)
class OwnStep:
    """A user's function from a batch to a batch, and the stage that it follows."""

    function: str | Callable[[Any], Any]
    """The function itself, or its name as `file.py:name` or `module:name`."""
    after: Stage = "find"
    version: str = ""
    """When it changes, a rerun does every document again."""

    def __post_init__(self) -> None:
        _check_choice("stage", self.after, get_args(Stage))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A light, hashable description of an extractor, which can be sent to a worker.

    A path may be given as a string, and several as one or as a list.
    """

    profile: Profile = "auto"
    model: Path | None = None
    """Reads every document."""
    emr_model: Path | None = None
    tcm_model: Path | None = None
    """Each takes the place of one bundled model."""
    ontology: tuple[Path, ...] = ()
    codes: tuple[Path, ...] = ()
    rules: Path | None = None
    corrections: tuple[Path, ...] = ()
    catalog: Path | None = None
    steps: tuple[OwnStep, ...] = ()
    words: bool = False
    language_model: Path | None = None
    device: Device = "auto"

    def __post_init__(self) -> None:
        _check_choice("profile", self.profile, get_args(Profile))
        _check_choice("device", self.device, get_args(Device))
        for name in ("model", "emr_model", "tcm_model", "rules", "catalog", "language_model"):
            if path := getattr(self, name):
                object.__setattr__(self, name, Path(path))
        for name in ("ontology", "codes", "corrections"):
            given = getattr(self, name) or ()
            paths = [given] if isinstance(given, str | PathLike) else given
            object.__setattr__(self, name, tuple(map(Path, paths)))
        steps = (step if isinstance(step, OwnStep) else OwnStep(step) for step in self.steps)
        object.__setattr__(self, "steps", tuple(steps))

    @property
    def own_models(self) -> list[Path]:
        return [path for path in (self.model, self.emr_model, self.tcm_model) if path]


def split_model(argument: str) -> tuple[str, str]:
    """`emr=DIR` as its prefix and its folder. A plain `DIR` has an empty prefix."""
    return (argument[:4], argument[4:]) if argument[:4] in ("emr=", "tcm=") else ("", argument)


def model_settings(arguments: Iterable[str]) -> dict[str, Any]:
    """The fields of Settings for the values of --model."""
    models = [split_model(argument) for argument in arguments]
    prefixes = [prefix for prefix, _ in models]
    if len(set(prefixes)) < len(prefixes) or ("" in prefixes and len(prefixes) > 1):
        raise UsageError("Give one --model DIR for all text, or one each of emr=DIR and tcm=DIR.")
    return {
        f"{prefix.replace('=', '_')}model": Path(folder).expanduser().absolute()
        for prefix, folder in models
    }


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"There is no {name} {value!r}. Choose from {', '.join(choices)}.")

"""What decides the result for a text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from medner.errors import UsageError

Profile = Literal["auto", "emr", "tcm"]
Device = Literal["auto", "cpu", "cuda"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A light, hashable description of an extractor, which can be sent to a worker."""

    profile: Profile = "auto"
    model: Path | None = None
    ontology: tuple[Path, ...] = ()
    rules: Path | None = None
    words: bool = False
    language_model: Path | None = None
    device: Device = "auto"

    def __post_init__(self) -> None:
        for name, choices in {"profile": get_args(Profile), "device": get_args(Device)}.items():
            if (value := getattr(self, name)) not in choices:
                raise UsageError(f"There is no {name} {value!r}. Choose from {', '.join(choices)}.")

"""Recipe files: an architecture, and how to train it."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from medner.errors import UsageError
from medner.model.architecture import Architecture, Spec

RECIPES = Path(__file__).parent / "recipes"


class Schedule(Spec):
    epochs: NonNegativeInt = 30
    patience: PositiveInt = 10
    """Stop after so many epochs without a better dev score."""
    keep: Literal["best", "last"] = "best"
    """The epoch to save. A small dev set tells the best one no better than chance."""
    rate: PositiveFloat = 5e-3
    pretrained_rate: PositiveFloat = 1e-3
    """For weights that come from a published encoder or from the model that training starts at."""
    weight_decay: NonNegativeFloat = 0.01
    replay: NonNegativeFloat = 1.0
    """With --from: how much of the base model's own labels an epoch holds, against the user's."""
    batch_characters: PositiveInt = 2_400
    """At most. A small corpus gets smaller batches, so that an epoch has enough steps."""


class Recipe(Spec):
    model: Architecture
    training: Schedule = Schedule()
    pretraining: Schedule = Schedule(epochs=3)
    """Guessing hidden characters, where unlabelled text is given."""
    layers: tuple[tuple[str, ...], ...] | None = None
    """Types that may overlap go in different layers. By default the corpora decide."""
    name_rules: tuple[Literal[1, 2, 3], ...] = ()
    """Rules that add what the network missed. See `medner.model.name_rules`."""


def load_recipe(name: str, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A bundled recipe or a TOML file, with some dotted keys replaced."""
    path = Path(name) if name.endswith(".toml") else RECIPES / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(sorted(file.stem for file in RECIPES.glob("*.toml")))
        raise UsageError(f"There is no recipe {name}. Give a .toml file or one of: {known}.")
    try:
        source = path.read_text("utf-8-sig")
        settings = tomllib.loads(source)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from error
    for key, value in (overrides or {}).items():
        *parents, last = key.split(".")
        table = settings
        for parent in parents:
            table = table.setdefault(parent, {})
        table[last] = value
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        keys = [str(key) for key in problem["loc"] if key != "[key]"]
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        is_override = any(set(key.split(".")) <= set(keys) for key in overrides or {})
        place = "--set" if is_override else _place(path, source, keys)
        raise UsageError(f"{place}: {'.'.join(keys)}: {cause}") from error


def _place(path: Path, source: str, keys: list[str]) -> str:
    """The file and line of a key, found by looking for each of its parts in turn."""
    at = 0
    for key in keys:
        found = re.compile(rf"^[^#\n]*?\b({re.escape(key)})\s*[=.\]]", re.MULTILINE).search(
            source, source.rfind("\n", 0, at) + 1
        )
        at = found.start(1) if found else at
    return f"{path}, line {source.count(chr(10), 0, at) + 1}" if found else str(path)

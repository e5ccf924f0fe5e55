"""The options of a run, from the command line or from a job file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from medner.errors import UsageError
from medner.settings import (
    Device,
    OwnStep,
    Profile,
    Readers,
    Settings,
    Stage,
    model_settings,
    split_model,
)
from medner.sources.records import ReadOptions

_Item = TypeVar("_Item")
_Several = Annotated[
    tuple[_Item, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value or ()),
]
_PATH_OPTIONS = (
    "inputs",
    "out",
    "model",
    "ontology",
    "codes",
    "rules",
    "corrections",
    "catalog",
    "language_model",
    "steps",
)


class JobStep(BaseModel):
    """A function of the user's own, from a batch to a batch."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    function: str = Field(pattern=r".:\w+$", description="file.py:name or module:name")
    after: Stage = Field("find", description="The stage that it follows")
    version: str = Field(description="Change it with the function, to have all done again")


class Job(BaseModel):
    """The options of `medner run`. A job file holds them as TOML, under these names."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    inputs: _Several[str] = Field(min_length=1, description="Files, folders, globs or URLs")
    out: str = Field(min_length=1, description="The folder or URL of the tables")
    profile: Profile = Field("auto", description="The kind of text; auto decides per document")
    model: _Several[str | Path] = Field((), description="DIR for all text, or emr=DIR and tcm=DIR")
    ontology: _Several[Path] = Field((), description="Concept tables to match and link")
    codes: _Several[Path] = Field((), description="Code tables that only link")
    rules: Path | None = Field(None, description="A file that extends the bundled rules")
    corrections: _Several[Path] = Field((), description="Terms to drop, retype, relink or unlink")
    catalog: Path | None = Field(None, description="Corrects books' titles, authors and years")
    steps: tuple[JobStep, ...] = Field((), description="Steps of your own")
    language_model: Path | None = Field(None, description="Cuts classical text into words")
    encoding: str | None = Field(None, description="For files whose encoding can't be told")
    text_column: _Several[str] = Field((), description="The columns that hold the text")
    patient_column: str | None = Field(None, description="The column for patient_id")
    date_column: str | None = Field(None, description="The column for date")
    key: str | None = Field(None, description="The column that is an archive-wide document id")
    append: bool = Field(False, description="Take changed records for new documents")
    replace: bool = Field(False, description="Take changed records for edits, however many")
    prune: bool = Field(False, description="Remove documents that the inputs no longer hold")
    force_prune: bool = Field(False, description="Prune even a suspiciously large share")
    dry_run: bool = Field(False, description="Only say what would be done")
    words: bool = Field(False, description="Write a words table too")
    readable_by: Readers = Field("owner", description="Who may read a local output")
    workers: int | None = Field(None, ge=1, description="Processes; by default one a core")
    device: Device = Field("auto", description="Where the models run")
    beam_options: tuple[str, ...] = Field((), description="Flags for Beam, such as --runner")

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.append and (self.replace or self.key is not None):
            raise ValueError("--append and --replace or --key exclude each other: choose one")
        if self.append and self.prunes:
            raise ValueError("--prune would remove the documents that --append keeps: choose one")
        return self

    @property
    def prunes(self) -> bool:
        return self.prune or self.force_prune

    @property
    def settings(self) -> Settings:
        return Settings(
            profile=self.profile,
            **model_settings(map(str, self.model)),
            ontology=tuple(path.absolute() for path in self.ontology),
            rules=self.rules and self.rules.absolute(),
            codes=tuple(path.absolute() for path in self.codes),
            corrections=tuple(path.absolute() for path in self.corrections),
            catalog=self.catalog and self.catalog.absolute(),
            steps=tuple(OwnStep(step.function, step.after, step.version) for step in self.steps),
            words=self.words,
            language_model=self.language_model and self.language_model.absolute(),
            device=self.device,
        )

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(
            text_columns=self.text_column,
            patient_column=self.patient_column,
            date_column=self.date_column,
            key=self.key,
            encoding=self.encoding,
        )


def load_job(config: str | Path | None = None, **options: Any) -> Job:
    """The job in a TOML file, if one is given, with `options` in place of the file's."""
    try:
        return Job.model_validate((_read_job_file(Path(config)) if config else {}) | options)
    except ValidationError as error:
        raise UsageError("; ".join(map(_explain, error.errors()))) from None


def _read_job_file(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"The job file {path} is not readable as UTF-8 TOML: {error}") from None
    options = {name.replace("-", "_"): value for name, value in table.items()}
    # Relative to the file, because cron starts a job in another folder.
    return options | {
        name: _anchored(options[name], path.parent) for name in _PATH_OPTIONS if name in options
    }


def _anchored(value: object, folder: Path) -> object:
    if isinstance(value, list):
        return [_anchored(item, folder) for item in value]
    if isinstance(value, dict) and ".py:" in str(value.get("function")):
        return value | {"function": _anchored(value["function"], folder)}
    if isinstance(value, str) and value and "://" not in value:
        prefix, path = split_model(value)
        return prefix + os.fspath(folder / Path(path).expanduser())
    return value


def _explain(problem: Any) -> str:
    if not problem["loc"]:
        return problem["msg"].removeprefix("Value error, ")
    name, *inner = problem["loc"]
    if name == "steps" and len(inner) > 1:
        return f"step {inner[0] + 1}, {inner[1]}: {problem['msg']}"
    if problem["type"] == "extra_forbidden":
        return f"{name!r} is not an option; the options are {', '.join(Job.model_fields)}"
    if problem["type"] == "missing":
        return f"{'INPUT' if name == 'inputs' else '--out'} is missing, and no job file sets {name}"
    return f"{name} = {problem['input']!r}: {problem['msg']}"

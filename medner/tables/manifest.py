"""`_manifest.json`: which files make up the tables, what made them, and what the last run did."""

import json
from datetime import datetime

from pydantic import BaseModel, Field

from medner.errors import UsageError

FORMAT_VERSION = 2
MANIFEST = "_manifest.json"
GENERATIONS = "_generations"
DEIDENTIFIED = "deidentified"
"""Among the fingerprints, it marks a de-identified copy, and tells which secret made it."""


class Counts(BaseModel):
    """What one run did, in documents. Always `read = done + unchanged + rejected`."""

    read: int = Field(default=0, description="Records in the inputs, and retained documents redone")
    done: int = Field(
        default=0, description="Documents whose rows this run wrote: new + edited + redone"
    )
    unchanged: int = Field(default=0, description="Records that needed no work")
    rejected: int = Field(default=0, description="Rows that this run put in the rejects table")
    new: int = 0
    edited: int = 0
    redone: int = Field(
        default=0, description="Done again because a model, ontology or rule changed"
    )
    resumed: int = Field(
        default=0, description="Of those done, the ones an interrupted run had finished"
    )
    superseded: int = Field(
        default=0,
        description="Of those unchanged, the records left out for a later version",
    )
    repeated: int = Field(
        default=0, description="Of those unchanged, the records that another file holds too"
    )
    doubtful: int = Field(
        default=0, description="Of the new, the ones that may repeat or revise another document"
    )
    forgotten: int = Field(
        default=0,
        description="Documents that `medner forget` erased, or that a run left out for it",
    )
    moved: int = Field(default=0, description="Documents recognised under another source")
    pruned: int = 0
    spared: int = Field(
        default=0, description="Missing documents that --prune kept, as their file had a reject"
    )
    warnings: int = Field(
        default=0, description="Records read with a warning, such as invalid bytes"
    )
    characters: int = Field(default=0, description="Characters in the documents done")
    seconds: float = 0

    @property
    def exit_code(self) -> int:
        return 3 if self.rejected else 0


class RunRecord(BaseModel):
    """One commit."""

    finished: datetime
    counts: Counts
    rows: dict[str, int] = Field(description="The rows of each table after the commit")


class Manifest(RunRecord):
    """The last commit to an output folder."""

    format_version: int = FORMAT_VERSION
    generation: int = Field(description="How many commits the folder has had")
    key: str | None = Field(description="The column that identifies documents, if one does")
    fingerprints: dict[str, str] = Field(description="Of the models, ontologies, rules and code")
    files: dict[str, dict[str, int]] = Field(description="Each table's live files, with their rows")
    state: list[str] = Field(default=[], description="The live files of _state")
    previous: RunRecord | None = Field(description="The commit before this one")


def refuse_deidentified(manifest: Manifest | None, folder: str) -> None:
    """A run would put true names into such a copy, and its next edition would undo an erasure."""
    if manifest and DEIDENTIFIED in manifest.fingerprints:
        raise UsageError(
            f"{folder} is a de-identified copy. Name the output that it was made from. "
            "`medner deidentify` brings the copy up to date with that."
        )


def parse_manifest(content: bytes, folder: str) -> Manifest:
    try:
        fields = json.loads(content)
        if fields["format_version"] > FORMAT_VERSION:
            raise UsageError(
                f"{folder} has format {fields['format_version']}, but this medner knows only "
                f"format {FORMAT_VERSION}. Upgrade medner."
            )
        return Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise UsageError(
            f"{folder} is not an output of `medner run`: its {MANIFEST} is damaged or belongs to "
            "another program. Name another folder."
        ) from None

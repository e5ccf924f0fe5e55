"""The pipeline of `medner run`."""

from medner.stages.run import Run
from medner.stages.steps import (
    Annotate,
    AttachFeatures,
    Correct,
    Find,
    Link,
    Segment,
    Tabulate,
    Tag,
)
from medner.stages.tables import ReadDocuments, WriteTables


def extract(run: Run) -> None:
    """Do a run's documents with the standard stages."""
    settings = run.settings
    with run.pipeline() as pipeline:
        (
            pipeline
            | ReadDocuments(run)
            | Segment(settings)
            | AttachFeatures(settings)
            | Tag(settings)
            | Find(settings)
            | Correct(settings)
            | Annotate(settings)
            | Link(settings)
            | Tabulate(settings)
            | WriteTables(run)
        )

"""The pipeline of `medner run`."""

from medner.stages.run import Run
from medner.stages.steps import ApplyRules, AttachFeatures, Link, Segment, Tag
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
            | ApplyRules(settings)
            | Link(settings)
            | WriteTables(run)
        )

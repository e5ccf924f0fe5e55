"""The Beam transforms, and the run that they belong to. The only code that imports Beam."""

from medner.stages.run import Run
from medner.stages.steps import ApplyRules, AttachFeatures, Link, Segment, Step, Tag
from medner.stages.tables import ReadDocuments, WriteTables

__all__ = [
    "ApplyRules",
    "AttachFeatures",
    "Link",
    "ReadDocuments",
    "Run",
    "Segment",
    "Step",
    "Tag",
    "WriteTables",
]

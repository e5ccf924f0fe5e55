"""The Beam transforms, and the run that they belong to. The only code that imports Beam."""

from medner.stages.records import ExtractTables
from medner.stages.run import Run
from medner.stages.steps import (
    Annotate,
    ApplyRules,
    AttachFeatures,
    Correct,
    Find,
    Link,
    Segment,
    Step,
    Tabulate,
    Tag,
)
from medner.stages.tables import ReadDocuments, WriteTables

__all__ = [
    "Annotate",
    "ApplyRules",
    "AttachFeatures",
    "Correct",
    "ExtractTables",
    "Find",
    "Link",
    "ReadDocuments",
    "Run",
    "Segment",
    "Step",
    "Tabulate",
    "Tag",
    "WriteTables",
]

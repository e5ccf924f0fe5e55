"""Every table of an output. Runs, the Python API, the exports and `schemas/` all go by this."""

from medner.schemas import CONCEPTS, REJECTS, Tables
from medner.tabulate.books.books import BOOKS
from medner.tabulate.books.cases import CASES
from medner.tabulate.books.ingredients import INGREDIENTS
from medner.tabulate.books.monographs import MONOGRAPHS
from medner.tabulate.books.prescriptions import PRESCRIPTIONS
from medner.tabulate.documents import DOCUMENTS, SECTIONS, WORDS
from medner.tabulate.entities import ENTITIES, RELATIONS
from medner.tabulate.notes.allergies import ALLERGIES
from medner.tabulate.notes.diagnoses import DIAGNOSES
from medner.tabulate.notes.habits import HABITS
from medner.tabulate.notes.measurements import MEASUREMENTS
from medner.tabulate.notes.medications import MEDICATIONS
from medner.tabulate.notes.tumours import TUMOURS
from medner.tabulate.table import Evidence, Table

TABLES = (
    DOCUMENTS,
    SECTIONS,
    ENTITIES,
    RELATIONS,
    WORDS,
    DIAGNOSES,
    MEDICATIONS,
    MEASUREMENTS,
    ALLERGIES,
    HABITS,
    TUMOURS,
    BOOKS,
    PRESCRIPTIONS,
    INGREDIENTS,
    MONOGRAPHS,
    CASES,
)
SCHEMAS = {table.name: table.schema for table in TABLES} | {
    "rejects": REJECTS,
    "concepts": CONCEPTS,
}


def chosen_tables(*, words: bool) -> list[Table]:
    return [table for table in TABLES if words or table is not WORDS]


def tabulate(evidence: Evidence) -> Tables:
    tables = chosen_tables(words=evidence.settings.words)
    return {table.name: evidence.rows_of(table) for table in tables}

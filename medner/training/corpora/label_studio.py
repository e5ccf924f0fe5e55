"""Label Studio's JSON and JSON-MIN exports, and the tasks that `medner export` writes for it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from medner.errors import UsageError
from medner.training.corpora.json_records import Record, to_mark
from medner.training.corpora.marks import to_labels
from medner.training.examples import Example

_log = logging.getLogger(__name__)

Fields = Mapping[str, Any]


def is_task(record: Record) -> bool:
    return isinstance(record.fields.get("data"), dict) or bool(_minimal_spans(record.fields))


def read_tasks(path: Path, tasks: Sequence[Record]) -> Iterator[Example]:
    """Predictions count as labels only in a file that nobody has annotated."""
    key = "annotations"
    if not any(task.fields.get(key) for task in tasks):
        key = "predictions"
        if any(task.fields.get(key) for task in tasks):
            _log.warning("%s has no annotations: reading its uncorrected predictions", path)
    unlabelled = passed_over = 0
    for fields, place in tasks:
        try:
            answers = _answers(fields, key)
            if answers:
                yield _example(fields.get("data", fields), answers[-1], place)
        except (AttributeError, TypeError):
            raise UsageError(
                f"{place} is not a Label Studio task. Export it again as JSON."
            ) from None
        unlabelled += not answers
        passed_over += len(answers) > 1
    if unlabelled:
        _log.warning("%s: left out %d tasks that are skipped or not annotated", path, unlabelled)
    if passed_over:
        _log.warning(
            "%s: %d tasks have several %s; reading the ground truth, else the last",
            path,
            passed_over,
            key,
        )


def _answers(task: Fields, key: str) -> list[list[Fields]]:
    """The spans that each annotator gave, the most trusted last."""
    if not isinstance(task.get("data"), dict):
        return [_minimal_spans(task)]
    answers = [answer for answer in task.get(key) or [] if not answer.get("was_cancelled")]
    answers.sort(key=lambda answer: bool(answer.get("ground_truth")))
    return [
        [part.get("value") for part in answer.get("result") if part.get("type") == "labels"]
        for answer in answers
    ]


def _minimal_spans(task: Fields) -> list[Fields]:
    """JSON-MIN keeps spans under whatever name the project gave its labels."""
    lists = (value for value in task.values() if isinstance(value, list))
    return [
        span for spans in lists for span in spans if isinstance(span, dict) and "labels" in span
    ]


def _example(data: Fields, spans: Sequence[Fields], place: str) -> Example:
    strings = [value for value in data.values() if isinstance(value, str)]
    text = data.get("text", strings[0] if len(strings) == 1 else None)
    if not isinstance(text, str):
        raise UsageError(f'{place} has no text. Put it in a "text" field of the task\'s data.')
    marks = [
        to_mark({**span, "label": label}, place)
        for span in spans
        for label in span.get("labels") or [None]
    ]
    return Example(text, to_labels(text, marks))

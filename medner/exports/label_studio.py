"""Label Studio tasks with predictions, and the labelling interface that shows them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from medner.exports.database import Database
from medner.exports.markup import hue
from medner.exports.predictions import Prediction, entity_types, predictions

_INTERFACE = """\
<View>
  <Labels name="label" toName="text">
{labels}
  </Labels>
  <Text name="text" value="$text" granularity="symbol"/>
</View>
"""


def write_label_studio(
    database: Database, folder: Path, *, least_confident: bool = False, limit: int | None = None
) -> None:
    labels = (
        f'    <Label value={quoteattr(name)} background="hsl({hue(name)}, 65%, 50%)"/>'
        for name in entity_types(database)
    )
    (folder / "config.xml").write_text(_INTERFACE.format(labels="\n".join(labels)), "utf-8")
    tasks = map(_task, predictions(database, least_confident=least_confident, limit=limit))
    with (folder / "tasks.json").open("w", encoding="utf-8") as file:
        file.write("[")
        for number, task in enumerate(tasks):
            file.write(f"{',' if number else ''}\n{json.dumps(task, ensure_ascii=False)}")
        file.write("\n]\n")


def _task(prediction: Prediction) -> dict[str, Any]:
    answer = {"model_version": "medner", "result": list(_results(prediction))}
    return {
        "data": {"text": prediction.text, "doc_id": prediction.doc_id},
        "predictions": [answer | _score(prediction.score)],
    }


def _results(prediction: Prediction) -> Iterator[dict[str, Any]]:
    for number, entity in enumerate(prediction.entities, 1):
        start, end = entity["start_char"], entity["end_char"]
        value = {
            "start": start,
            "end": end,
            "text": prediction.text[start:end],
            "labels": [entity["type"]],
        }
        target = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels"}
        yield {**target, "value": value, **_score(entity["confidence"])}


def _score(score: float | None) -> dict[str, float]:
    return {} if score is None else {"score": score}

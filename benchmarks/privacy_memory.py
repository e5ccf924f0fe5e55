"""Peak memory of `medner deidentify` on ever more notes, each with identifiers of its own.

python -m benchmarks.privacy_memory [--notes 100000 1000000] [--workers N]
"""

import argparse
import json
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.processes import timed
from medner.tables.output import open_output


def note_line(number: int) -> str:
    """A patient's three notes lie far apart, so that what is known of them crosses parts."""
    patient = number // 300_000 * 100_000 + number % 100_000
    random = Random(patient)
    name = random.choice("王李张刘陈杨黄赵") + "".join(random.sample("明华芳伟静磊秀兰建国", 2))
    text = f"患者{name}，电话139{number:08}。2024年3月{number % 28 + 1}日发热，予阿莫西林0.5g。"
    return json.dumps({"id": number, "patient": patient, "text": text}, ensure_ascii=False) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, nargs="+", default=[100_000, 1_000_000])
    options, workers = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        notes, tables, written = Path(folder, "notes.jsonl"), f"{folder}/tables", 0
        for count in sorted(options.notes):
            with notes.open("a", encoding="utf-8") as file:
                file.writelines(map(note_line, range(written, count)))
            written = count
            timed(
                "medner", "run", str(notes), "--out", tables, "--patient-column=patient", *workers
            )
            places = "--out", f"{folder}/copy", "--secret", f"{folder}/secret"
            timing = timed("medner", "deidentify", tables, *places, *workers)
            parts = len(open_output(tables).files("documents"))
            print(f"{count:,} notes in {parts} parts: {timing}", flush=True)


if __name__ == "__main__":
    main()

"""Times a full run, an unchanged rerun and reruns with 1% new notes, with their peak memory.

python -m benchmarks.nightly DATA_DIR [--notes 1000000] [--without-tagging] [--workers N]

--without-tagging writes only the documents table, so that what is left is reading, planning and
committing.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.notes import real_notes
from benchmarks.processes import Timing, timed
from medner.tables.output import open_output


def note_lines(data: Path) -> Iterator[str]:
    """The real notes over and over, each made distinct by its number."""
    for number, text in zip(count(), cycle(real_notes(data))):
        yield json.dumps({"id": number, "text": f"{text}（{number}）"}, ensure_ascii=False) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--notes", type=int, default=1_000_000)
    parser.add_argument("--without-tagging", action="store_true")
    arguments, options = parser.parse_known_args()
    lines, notes = note_lines(arguments.data), arguments.notes
    nights = {
        "full run": ("all.jsonl", notes),
        "unchanged": (None, 0),
        "1% new, in a new file": ("new.jsonl", notes // 100),
        "1% new, appended": ("all.jsonl", notes // 100),
        "all of it renamed": (None, 0),
    }
    program = "benchmarks.without_tagging" if arguments.without_tagging else "medner"
    timings: list[Timing] = []
    print(f"{'':22}{'done':>11}{'seconds':>9}{'of full':>9}{'CPU s':>9}{'peak MB':>9}")
    with TemporaryDirectory() as folder:
        archive = Path(folder, "archive")
        archive.mkdir()
        for night, (name, added) in nights.items():
            if name:
                with (archive / name).open("a", encoding="utf-8") as file:
                    file.writelines(islice(lines, added))
            if night == "all of it renamed":
                (archive / "all.jsonl").rename(archive / "filed.jsonl")
            out = Path(folder, "out")
            timing = timed(program, "run", str(archive), "--out", str(out), *options)
            done = open_output(out).manifest.counts.done
            timings.append(timing)
            print(
                f"{night:22}{done:>11,}{timing.seconds:>9.1f}"
                f"{timing.seconds / timings[0].seconds:>9.1%}{timing.cpu_seconds:>9.1f}"
                f"{timing.peak_megabytes:>9.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""CPU time to read the same notes from each format: python -m benchmarks.formats DATA_DIR"""

import argparse
import csv
import gzip
import io
import json
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from itertools import chain
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from medner.sources.reading import Part, ReadOptions, collect, read_records
from medner.sources.texts import open_local, read_texts

Rows = Sequence[dict[str, str]]

_SLOW_FILES = 200
_REPEATS = 3


def as_jsonl(rows: Rows) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def as_csv(rows: Rows, *, encoding: str = "utf-8", separator: str = ",") -> bytes:
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([rows[0], *(row.values() for row in rows)])
    return file.getvalue().encode(encoding)


def as_parquet(rows: Rows, *, group_rows: int | None = None) -> bytes:
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), file, row_group_size=group_rows)
    return file.getvalue()


def as_xlsx(rows: Rows) -> bytes:
    book = openpyxl.Workbook()
    for cells in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(cells))
    return saved(book.save)


def as_xml(rows: Rows) -> bytes:
    notes = ("".join(f"<{k}>{escape(v)}</{k}>" for k, v in row.items()) for row in rows)
    return f"<notes>{''.join(f'<note>{note}</note>' for note in notes)}</notes>".encode()


def as_zip(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def as_docx(text: str) -> bytes:
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document.save)


def as_pdf(*pages: str, trailer: str = "") -> bytes:
    """Pages with 30 characters a line, in a standard Chinese font. An empty page is a picture."""
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts"
        "[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>>>]>>"
    )
    kids = " ".join(f"{3 + 2 * page} 0 R" for page in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        lines = [line[at : at + 30] for line in text.split("\n") for at in range(0, len(line), 30)]
        shown = "".join(f"<{line.encode('utf-16-be').hex()}> Tj T* " for line in lines)
        picture = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        content = f"BT /F 10 Tf 14 TL 50 800 Td {shown}ET" if text else picture
        objects += (
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F {font}>>>>>>",
            f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        )
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def saved(save: Callable[[io.BytesIO], object]) -> bytes:
    file = io.BytesIO()
    save(file)
    return file.getvalue()


TABLES: dict[str, Callable[[Rows], bytes]] = {
    "notes.jsonl": as_jsonl,
    "notes.jsonl.gz": lambda rows: gzip.compress(as_jsonl(rows)),
    "notes.json": lambda rows: json.dumps(rows, indent=1).encode(),
    "notes.csv": as_csv,
    "gb18030.csv": partial(as_csv, encoding="gb18030"),
    "utf-16.tsv": partial(as_csv, encoding="utf-16", separator="\t"),
    "notes.parquet": as_parquet,
    "notes.xlsx": as_xlsx,
    "notes.xml": as_xml,
}
NOTES: dict[str, Callable[[str], bytes]] = {
    "note.txt": str.encode,
    "gb18030.txt": lambda text: text.encode("gb18030"),
    "note.html": lambda text: f"<p>{escape(text)}</p>".encode(),
    "note.docx": as_docx,
    "note.pdf": as_pdf,
}


def measure(name: str, contents: Sequence[bytes]) -> str:
    """A line of the table: the best of some passes over files with these contents."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}-{name}") for number in range(len(contents))]
        for path, data in zip(paths, contents, strict=True):
            path.write_bytes(data)
        seconds = []
        for _ in range(_REPEATS):
            start = time.process_time()
            files = (
                read_records(str(p), partial(open_local, p), Part(), ReadOptions()) for p in paths
            )
            chunks = list(collect(chain.from_iterable(files)))
            seconds.append(time.process_time() - start)
    texts = [text for chunk in chunks for text in chunk.documents["text"].to_pylist()]
    micros = min(seconds) * 1e6
    rates = f"{micros / sum(map(len, texts)):14.3f} {micros / len(texts):13.0f}"
    return f"{name:15} {len(paths):6} {len(texts):10} {rates}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    # Office files can't hold the control characters that a few notes do.
    notes = read_texts([str(data / "emr" / "unlabelled")])
    texts = [re.sub(r"[\0-\x08\x0b-\x1f]", " ", note) for note in notes]
    rows = [
        {"id": str(number), "patient": f"{number // 3:08}", "ward": "内科", "text": text}
        for number, text in enumerate(texts)
    ]
    print(f"{'':15} {'files':>6} {'documents':>10} {'µs a character':>14} {'µs a document':>13}")
    for name, write_table in TABLES.items():
        print(measure(name, [write_table(rows)]))
    for name, write_note in NOTES.items():
        sample = texts if name.endswith(".txt") else texts[:: len(texts) // _SLOW_FILES]
        print(measure(name, [write_note(text) for text in sample]))
    print(measure("txt.zip", [as_zip({f"{n}.txt": t.encode() for n, t in enumerate(texts)})]))
    print(measure("book.txt", [path.read_bytes() for path in (data / "classics").glob("*.txt")]))


if __name__ == "__main__":
    main()

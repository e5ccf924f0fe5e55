"""Reading files that are held in memory."""

import io

from medner.sources.reading import Part, ReadOptions, read

COUGH = "咳嗽三天，伴有发热。"
PAIN = "上腹疼痛一周，无呕吐。"


def read_file(name, data, *, parts=None, **options):
    """The documents and the rejects of a file, as lists of dicts."""
    data = data.encode() if isinstance(data, str) else data
    chunks = [
        chunk
        for part in parts or [Part()]
        for chunk in read(name, lambda: io.BytesIO(data), part, ReadOptions(**options))
    ]
    documents = [row for chunk in chunks for row in chunk.documents.to_pylist()]
    return documents, [row for chunk in chunks for row in chunk.rejects.to_pylist()]


def documents_of(name, data, **options):
    documents, rejects = read_file(name, data, **options)
    assert rejects == []
    return documents


def texts_of(name, data, **options):
    return column(documents_of(name, data, **options), "text")


def reason_of(name, data, **options):
    """Why the whole file was rejected."""
    documents, [reject] = read_file(name, data, **options)
    assert documents == []
    return reject["reason"]


def column(rows, name):
    return [row[name] for row in rows]

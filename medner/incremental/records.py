"""A record, one note as one file gave it, described in hashes. docs/nightly.md has the glossary."""

import re
import tomllib
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Mask
from medner.bundled import BUNDLED
from medner.incremental.hashes import Hashes, hash_strings, mix
from medner.sources.columns import name_key

_HASH = pa.uint64()
RECORDS = pa.schema(
    {
        # Where it stands.
        "n": _HASH,  # Numbers all records ever read, by night and then in their files' order.
        "doc": _HASH,  # The doc_id of the note that it is a copy or a version of.
        "file": _HASH,
        "origin": _HASH,  # The table that it is a row of, or the folder that it is a file in.
        "kind": pa.uint8(),
        "slot": _HASH,  # Its id and its sheet or zip member: what an edit in place leaves alone.
        "present": pa.bool_(),  # Whether its file still held it at the last look.
        "written": pa.float64(),  # That file's time then.
        # What it says.
        "id": _HASH,  # Its key or id, else its file's name if it is a whole file, else 0.
        "text": _HASH,  # Whatever its line ends.
        "gist": _HASH,  # The text and all fields, but for the id and such stamps as an export time.
        "digest": _HASH,  # All that the documents table shows of it, but for the source.
        "patient": _HASH,
        "labels": pa.uint32(),  # The other fields that name its patient or visit.
        "date": pa.int64(),
        "characters": pa.int32(),
        # How far that tells it from other notes.
        "clues": pa.uint8(),  # How many of an id, a patient and a date it has.
        "long_id": pa.bool_(),  # Too long for the number of a row or a bed.
        "stock": pa.bool_(),  # Its origin holds the text more than once, as with 复诊配药。
        "above": pa.uint32(),  # The texts of its neighbours.
        "below": pa.uint32(),
        # What became of it.
        "since": pa.float64(),  # The file time at which this version was first seen.
        "part": _HASH,  # Where the documents table shows it. One record of a document has this.
        "row": pa.int32(),
        "made_with": _HASH,  # The fingerprints with which those rows were made.
        "forgotten": pa.uint8(),
    }
)
NIGHT_BITS = 36
"""The lower bits of `n` count a night's records, and the others the nights."""

_SEPARATOR = "\x1f"
_ROW_NUMBER = r"(^|#)\d+$"
_LONG_ID = 6

RESPELLINGS = {
    r"^(\d{4})[-/.年]0?(\d+)[-/.月]0?(\d+)日?(?:[ T]+0?(\d+:\d+)[:.\d]*)?$": r"\1-\2-\3 \4",
    r"^0+(\d)|( )0:00$|(\d)\.0+$": r"\1\2\3",
}
"""A spreadsheet respells dates, drops seconds and zeros, and adds midnight. These undo that."""

# A stock text beside another is no landmark, and files have no order that lasts.
_WITH_NEIGHBOURS = """
WITH stocks AS (
    SELECT hash(origin, text) FROM {described} GROUP BY origin, text HAVING count(*) > 1
), in_line AS (
    SELECT *,
        CASE WHEN lag(origin) OVER () = origin THEN lag(text) OVER () END AS previous,
        CASE WHEN lead(origin) OVER () = origin THEN lead(text) OVER () END AS following
    FROM {described}
), marked AS (
    SELECT *, hash(origin, text) IN (FROM stocks) AS stock FROM in_line
)
SELECT * EXCLUDE (previous, following), following IS NULL AS is_last,
    CASE WHEN NOT (is_file(kind) OR (stock AND hash(origin, previous) IN (FROM stocks)))
        THEN (previous >> 32)::UINTEGER END AS above,
    CASE WHEN NOT (is_file(kind) OR (stock AND hash(origin, following) IN (FROM stocks)))
        THEN (following >> 32)::UINTEGER END AS below
FROM marked
"""


class Kind(IntEnum):
    ROW = 0
    """A row without an id."""
    NAMED = 1
    """A row with an id, which may hold for its file alone."""
    FILE = 2
    """A whole file, or a whole member of a zip."""
    KEYED = 3
    """A record with a value in the --key column."""


class Forgotten(IntEnum):
    NO = 0
    DOCUMENT = 1
    PATIENT = 2


@cache
def identity_words() -> dict[str, Any]:
    return tomllib.loads((BUNDLED / "identity.toml").read_text("utf-8"))


@lru_cache(maxsize=4096)
def role_of(column: str) -> str | None:
    """Whether a column is a `stamp`, or names the `patient` or the `visit`."""
    roles = ("stamp", "patient", "visit")
    words, name = identity_words(), name_key(column)
    return next((role for role in roles if re.fullmatch("|".join(words[role]), name)), None)


def describe(documents: pa.Table, *, keyed: bool) -> pa.Table:
    """What can be said of each record that a reader gave, without looking at the others."""
    is_file = ~pc.match_substring_regex(documents["position"], _ROW_NUMBER).to_numpy()
    places, contents = _places(documents, is_file, keyed=keyed), _contents(documents, is_file)
    kind = places["kind"]
    # A row's number changes when one is inserted above it, so its content stands in for it.
    in_file = mix(places["file"], places["slot"], np.where(kind == Kind.ROW, contents["digest"], 0))
    seed = np.where(kind == Kind.KEYED, places["id"], in_file)
    # Other formats can't be cut off within a row without being found damaged.
    is_delimited = pc.match_substring_regex(documents["source"], r"(?i)\.[ct]sv\b")
    return pa.table(places | contents | {"seed": seed, "is_delimited": is_delimited})


def with_neighbours(described: str) -> str:
    """A query that adds what depends on a record's origin, to records in their files' order."""
    return _WITH_NEIGHBOURS.format(described=described)


def _places(documents: pa.Table, is_file: Mask, *, keyed: bool) -> dict[str, np.ndarray]:
    source, record_id = documents["source"], documents["record_id"]
    has_id = record_id.is_valid().to_numpy()
    kind = np.select([has_id & keyed, is_file, has_id], [Kind.KEYED, Kind.FILE, Kind.NAMED])
    member = pc.replace_substring_regex(documents["position"], _ROW_NUMBER, "")
    paths = pc.binary_join_element_wise(source, member, "/").combine_chunks().dictionary_encode()
    path, of_record = pc.utf8_rtrim(paths.dictionary, "/"), paths.indices.to_numpy()
    name = hash_strings(pc.replace_substring_regex(path, r"^.*/|\.gz$", ""))[of_record]
    # Gzipped files are an origin apart, since no origin holds one note twice.
    folder = hash_strings(pc.replace_substring_regex(path, r"[^/]*?(\.gz)?$", r"\1"))[of_record]
    ids = hash_strings(record_id if keyed else pc.utf8_ltrim(record_id, "0"))
    return {
        "file": _hash_repeated(source),
        "origin": np.where(is_file, folder, hash_strings(path)[of_record]),
        "kind": kind.astype(np.uint8),
        "slot": _hash_repeated(_join(member, record_id)),
        "id": np.where(is_file & ~has_id, name, ids),
    }


def _contents(documents: pa.Table, is_file: Mask) -> dict[str, Any]:
    exact, patient = hash_strings(documents["text"]), _hash_repeated(documents["patient_id"])
    text = _without_line_ends(documents["text"], exact)
    plain_patient = _hash_repeated(pc.utf8_ltrim(documents["patient_id"], "0"))
    date = documents["date"].cast(pa.int64())
    moment = date.fill_null(-(2**63)).to_numpy()
    fields = _field_sums(documents["meta"].combine_chunks())
    labels = fields["patient"] + fields["visit"]
    # A file's title and other fields come from its text, or from where it lies.
    others = np.where(is_file, 0, fields[None] + _hash_repeated(documents["title"]))
    id_length = pc.utf8_length(pc.utf8_ltrim(documents["record_id"], "0")).fill_null(0).to_numpy()
    has_id = documents["record_id"].is_valid().to_numpy()
    has_patient = (patient != 0) | (fields["patient"] != 0)
    has_date = date.is_valid().to_numpy() | (fields["visit"] != 0)
    return {
        "text": text,
        "gist": mix(text, plain_patient, moment, labels, others),
        "digest": mix(exact, patient, moment, _hash_repeated(_other_fields(documents))),
        "patient": patient,
        "labels": labels.astype(np.uint32),
        "date": date,
        "characters": pc.utf8_length(documents["text"]),
        "clues": np.sum([has_id, has_patient, has_date], axis=0, dtype=np.uint8),
        "long_id": id_length >= _LONG_ID,
        "warned": pc.list_value_length(documents["warnings"]).fill_null(0).to_numpy() > 0,
    }


def _without_line_ends(texts: pa.ChunkedArray, exact: Hashes) -> Hashes:
    """Hashes that don't tell a Windows file from a Unix one. Most texts keep their exact one."""
    plain = pc.utf8_trim_whitespace(pc.replace_substring(texts, "\r\n", "\n"))
    differs = pc.not_equal(pc.binary_length(plain), pc.binary_length(texts))
    hashes = exact.copy()
    hashes[differs.to_numpy()] = hash_strings(plain.filter(differs))
    return hashes


def _hash_repeated(strings: pa.Array | pa.ChunkedArray) -> Hashes:
    """As `hash_strings`, but each distinct string is hashed once."""
    distinct = strings.unique()
    return hash_strings(distinct)[pc.index_in(strings, distinct).to_numpy()]


def _field_sums(meta: pa.MapArray) -> dict[str | None, Hashes]:
    """For each role, a hash of each record's fields that have it, whatever their names or order."""
    names, values = meta.keys.dictionary_encode(), meta.items.fill_null("").dictionary_encode()
    columns, plain = names.dictionary.to_pylist(), pc.utf8_trim_whitespace(values.dictionary)
    for pattern, replacement in RESPELLINGS.items():
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    name, value = names.indices.to_numpy(), values.indices.to_numpy()
    is_filled = pc.binary_length(plain).to_numpy() > 0
    fields = (hash_strings(plain) * is_filled)[value]
    roles = np.array([role_of(column) for column in columns], object)
    bounds, sums = meta.offsets.to_numpy(), {}
    for role in ("patient", "visit", None):
        has_role = (roles == role)[name]
        running = np.cumsum(np.append(np.uint64(0), fields * has_role), dtype=np.uint64)
        sums[role] = np.diff(running[bounds])
    return sums


def _other_fields(documents: pa.Table) -> pa.Array:
    pairs = pa.list_(pa.struct([pa.field("key", pa.string(), False), ("value", pa.string())]))
    meta = documents["meta"].combine_chunks().cast(pairs)
    fields = pa.ListArray.from_arrays(meta.offsets, _join(*meta.values.flatten()))
    lists = (pc.binary_join(column, _SEPARATOR) for column in (fields, documents["warnings"]))
    return _join(documents["record_id"], documents["title"], *lists)


def _join(*columns: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*columns, _SEPARATOR, null_handling="replace")

"""Writes the de-identified copy of a whole output, in one commit."""

import glob
import operator
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from time import monotonic
from typing import Any

import pyarrow as pa

from medner.errors import UsageError
from medner.exports.csv_files import write_csv
from medner.exports.database import open_database as open_tables
from medner.exports.database import quote
from medner.exports.publishing import new_file
from medner.incremental.database import open_database
from medner.privacy.documents import pseudonyms
from medner.privacy.parts import Part
from medner.privacy.secret import Secret, load_secret
from medner.schemas import REJECTS
from medner.tables.folder import LocalFolder
from medner.tables.manifest import DEIDENTIFIED, Counts, Manifest, refuse_deidentified
from medner.tables.output import Output, open_output
from medner.tables.parts import file_name, part_tables
from medner.tables.storage import Storage, is_url

_SHARE_OUT = """
COPY (FROM {patients} AS patients JOIN (SELECT DISTINCT * FROM {terms}) AS terms USING (patient))
TO {known} (FORMAT parquet, PARTITION_BY part)
"""

_Map = Callable[[Iterable[Callable[[], Any]]], list[Any]]
"""Calls each of some functions, and gives their results."""


def deidentify(
    source: str,
    *,
    out: str,
    secret: Path,
    review: Path,
    keep_meta: Sequence[str] = (),
    workers: int | None = None,
) -> tuple[Manifest, Counter[str]]:
    """The copy's manifest, and how many identifiers of each kind were replaced."""
    started, output = monotonic(), open_output(source)
    _check_places(Path(source), out, secret=secret, review=review)
    refuse_deidentified(output.manifest, source)
    folder = LocalFolder(Storage(), str(Path(out).absolute()))
    _check_earlier_copy(folder.read_manifest(), out, secret)
    key = load_secret(secret)
    with new_file(review) as draft, _writing(folder):
        parts = _parts(output, draft.parent)
        with _processes(min(workers or os.cpu_count() or 1, len(parts))) as call_all:
            call_all(part.collect for part in parts)
            _share_out(parts, draft.parent)
            names = [
                file_name(int(key.pseudonym("part", part.files["documents"].name), 16))
                for part in parts
            ]
            rows = call_all(
                partial(part.rewrite, key, frozenset(keep_meta), folder.work, name)
                for part, name in zip(parts, names, strict=True)
            )
        replaced = _write_review(output, draft)
        files = _with_other_files(output, folder, key, dict(sorted(zip(names, rows, strict=True))))
        manifest = _manifest(output, folder.read_manifest(), files, key, monotonic() - started)
        places = (f"{table}/{name}" for table in files for name in files[table])
        folder.commit(manifest, {place: f"{folder.work}/{place}" for place in places})
    return manifest, replaced


def without_patient(folder: str) -> int:
    """How many of an output's notes belong to no patient."""
    output = open_output(folder)
    batches = output.batches("documents", columns=["patient_id"])
    return sum(rows["patient_id"].null_count for rows in batches) - output.manifest.rows["books"]


def meta_names(folder: str) -> set[str]:
    batches = open_output(folder).batches("documents", columns=["meta"])
    return {name for rows in batches for meta in rows["meta"].to_pylist() for name, _ in meta or ()}


def _check_places(source: Path, out: str, **private: Path) -> None:
    if is_url(out):
        raise UsageError(f"--out {out} is a URL. Name a local folder, and upload the result.")
    original, copy = source.resolve(), Path(out).resolve()
    if copy.is_relative_to(original) or original.is_relative_to(copy):
        raise UsageError(f"--out {out} must lie apart from {source}. Name a new folder beside it.")
    for option, path in private.items():
        if path.resolve().is_relative_to(copy):
            raise UsageError(f"--{option} {path} would be handed on with --out. Keep it elsewhere.")
        if path.is_dir():
            raise UsageError(f"--{option} {path} is a folder. Name a file.")
    if len({path.resolve() for path in private.values()}) < len(private):
        raise UsageError("--review would replace the secret. Name another file.")


def _check_earlier_copy(earlier: Manifest | None, out: str, secret: Path) -> None:
    if earlier is None:
        return
    if DEIDENTIFIED not in earlier.fingerprints:
        raise UsageError(f"--out {out} is an output of `medner run`. Name a new folder.")
    if not secret.exists() or _mark(load_secret(secret)) != earlier.fingerprints[DEIDENTIFIED]:
        raise UsageError(
            f"--out {out} was made with another secret, so every id and date would change. "
            "Name that secret, or a new folder."
        )


def _mark(secret: Secret) -> str:
    return secret.pseudonym("secret", "")


@contextmanager
def _writing(folder: LocalFolder) -> Iterator[None]:
    """After a failure an earlier copy is as it was, and a first one is not there at all."""
    root = Path(folder.root)
    existed = root.exists()
    with folder.lock():
        is_first = folder.read_manifest() is None
        try:
            yield
        except BaseException:
            if is_first:
                _empty(root)
                if not existed:
                    root.rmdir()
            raise
        finally:
            shutil.rmtree(folder.work, ignore_errors=True)


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_symlink() or path.is_file():
            path.unlink()
        elif path.name != "lost+found":
            shutil.rmtree(path)


@contextmanager
def _processes(count: int) -> Iterator[_Map]:
    if count <= 1:
        yield lambda tasks: [task() for task in tasks]
        return
    pool = ProcessPoolExecutor(count, mp_context=get_context("spawn"))
    try:
        yield lambda tasks: list(pool.map(operator.call, tasks))
    finally:
        pool.shutdown(cancel_futures=True)


def _parts(output: Output, scratch: Path) -> list[Part]:
    """An output of an earlier release lacks some tables."""
    tables = [table for table in part_tables(words=True) if table in output.manifest.files]
    return [
        Part(
            number=number,
            files={table: path.parents[1] / table / path.name for table in tables},
            scratch=scratch,
        )
        for number, path in enumerate(output.files("documents"))
    ]


def _share_out(parts: Sequence[Part], scratch: Path) -> None:
    """Leave in `known`, for each part, all that any part shows of its patients."""
    with open_database(Storage(), str(scratch)) as db:
        files = {
            name: db.parquet([f"{scratch}/{name}/{part.number}" for part in parts])
            for name in ("patients", "terms")
        }
        db.run(_SHARE_OUT.format(**files, known=quote(f"{scratch}/known")))


def _write_review(output: Output, path: Path) -> Counter[str]:
    with open_tables(output, scratch=path.parent) as database:
        query = f"FROM read_parquet({quote(glob.escape(str(path.parent)) + '/review/*')})"
        write_csv(database, query, path)
        counts = database.rows(f"SELECT kind, count(*) AS count {query} GROUP BY kind")
        return Counter({row["kind"]: row["count"] for row in counts})


def _with_other_files(
    output: Output, folder: LocalFolder, secret: Secret, parts: dict[str, dict[str, int]]
) -> dict[str, dict[str, int]]:
    """Write the tables that have no parts, and give the rows of every file of every table."""
    files = {
        table: {name: parts[name][table] for name in parts} for table in next(iter(parts.values()))
    }
    # A reject's detail may quote its record.
    rejects = [
        {"reason": row["reason"], **pseudonyms(row, secret)}
        for row in output.read("rejects").to_pylist()
    ]
    whole = {"rejects": pa.Table.from_pylist(rejects, REJECTS), "concepts": output.read("concepts")}
    for table, rows in whole.items():
        folder.storage.write_table(f"{folder.work}/{table}/all.parquet", rows)
        files[table] = {"all.parquet": len(rows)}
    return files


def _manifest(
    output: Output,
    earlier: Manifest | None,
    files: dict[str, dict[str, int]],
    secret: Secret,
    seconds: float,
) -> Manifest:
    rows = {table: sum(counts.values()) for table, counts in files.items()}
    done, rejected = rows["documents"], rows["rejects"]
    return Manifest(
        finished=datetime.now(UTC),
        counts=Counts(
            read=done + rejected, done=done, new=done, rejected=rejected, seconds=round(seconds, 2)
        ),
        rows=rows,
        generation=earlier.generation + 1 if earlier else 1,
        key=None,
        fingerprints=output.manifest.fingerprints | {DEIDENTIFIED: _mark(secret)},
        files=files,
        previous=None,
    )

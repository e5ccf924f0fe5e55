"""Random histories of one file, planned from entries alone."""

from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.incremental.entries import ENTRY, Kind, no_entries
from medner.incremental.files import register_files
from medner.incremental.hashes import as_doc_ids, hash_of, mix, numbered
from medner.incremental.listing import Listing
from medner.incremental.plan import make_plan
from medner.incremental.scan import Scan
from medner.job import Job
from medner.schemas import REJECTS
from medner.tables.storage import Listed

SOURCE = "/archive/export.csv"
# A record is an id, where 0 stands for none, and a text.
records = st.tuples(st.integers(0, 3), st.integers(1, 5))
histories = st.lists(st.lists(records, max_size=6), min_size=1, max_size=5)


def after_nights(history, **options):
    job, known = Job(inputs=SOURCE, out="out", **options), no_entries()
    for night, export in enumerate(history):
        entries = np.zeros(len(export), ENTRY)
        entries["name"], entries["text"] = np.array(export, np.uint64).reshape(-1, 2).T
        entries["kind"] = np.where(entries["name"], Kind.NAMED, Kind.ROW)
        entries["digest"] = mix(entries["name"], entries["text"])
        entries["file"], entries["present"], entries["stale"] = hash_of(SOURCE), True, True
        files = {SOURCE: Listed(SOURCE, modified=night)}
        scan = Scan(files, entries, REJECTS.empty_table(), {}, {})
        _, known = make_plan(
            job,
            known,
            Listing([SOURCE], files, {}),
            scan,
            files=register_files({}, scan, {}, recipe=1),
            untouched=[],
            with_other_options=[],
            moves={},
            resting=Counter(),
        )
        known["stale"], known["replaces"] = False, known["doc"]
        assert len(set(known["doc"])) == len(known)
    return known[["name", "text"]].tolist()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(histories)
def test_append_keeps_each_record_as_often_as_any_export_held_it(history):
    held = after_nights(history, append=True)
    for record in {record for export in history for record in export}:
        assert held.count(record) == max(export.count(record) for export in history)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(histories)
def test_replace_and_prune_mirror_the_last_export(history):
    assert after_nights(history, replace=True, force_prune=True) == history[-1]


def test_a_new_row_is_no_edit_of_a_repeat_that_left_earlier():
    same, new = (0, 1), (0, 2)
    assert sorted(after_nights([[same, same], [same], [same, new]], replace=True)) == [
        same,
        same,
        new,
    ]


def test_the_hashes_behind_doc_ids_never_change():
    ids = numbered(mix(np.array([hash_of(SOURCE)] * 2, np.uint64), hash_of("7"), 0))
    assert as_doc_ids(ids).to_pylist() == ["151d59e0e1976fe6", "f4e6331fc344e022"]

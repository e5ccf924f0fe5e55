"""Random histories of one file, planned from entries alone."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.incremental.hashes import as_doc_ids, hash_of, mix, numbered
from medner.incremental.listing import Listing
from medner.incremental.plan import make_plan
from medner.incremental.scan import Scan
from medner.incremental.state import ENTRY, Kind, State
from medner.job import Job
from medner.tables.schemas import REJECTS
from medner.tables.storage import Listed

SOURCE = "/archive/export.csv"
# A record is an id, where 0 stands for none, and a text.
records = st.tuples(st.integers(0, 3), st.integers(1, 5))
histories = st.lists(st.lists(records, max_size=6), min_size=1, max_size=5)


def after_nights(history, **options):
    job, state = Job(inputs=SOURCE, out="out", **options), State()
    for night, export in enumerate(history):
        entries = np.zeros(len(export), ENTRY)
        entries["name"], entries["text"] = np.array(export, np.uint64).reshape(-1, 2).T
        entries["kind"] = np.where(entries["name"], Kind.NAMED, Kind.ROW)
        entries["digest"] = mix(entries["name"], entries["text"])
        entries["file"], entries["present"], entries["stale"] = hash_of(SOURCE), True, True
        files = {SOURCE: Listed(SOURCE, modified=night)}
        scan = Scan(files, entries, REJECTS.empty_table())
        state = make_plan(job, state, Listing([SOURCE], files, {}), scan, moves={}, recipe=1).after
        state.entries["stale"], state.entries["replaces"] = False, state.entries["doc"]
        assert len(set(state.entries["doc"])) == len(state.entries)
    return state.entries[["name", "text"]].tolist()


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


def test_the_hashes_behind_doc_ids_never_change():
    ids = numbered(mix(np.array([hash_of(SOURCE)] * 2, np.uint64), hash_of("7"), 0))
    assert as_doc_ids(ids).to_pylist() == ["151d59e0e1976fe6", "f4e6331fc344e022"]

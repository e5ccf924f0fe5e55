import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.spans import Spans, count_before, first_after, is_at, last_before, runs

SIZE = 30
RANGES = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5))).map(
    lambda pairs: [range(start, start + length) for start, length in sorted(pairs)]
)


def spans_of(ranges):
    return Spans(*np.array([(r.start, r.stop) for r in ranges], np.int64).reshape(-1, 2).T)


@settings(derandomize=True)
@given(RANGES)
def test_positions_and_mask(ranges):
    positions = [at for each in ranges for at in each]
    assert spans_of(ranges).positions().tolist() == positions
    assert spans_of(ranges).mask(SIZE).tolist() == [at in positions for at in range(SIZE)]


@settings(derandomize=True)
@given(RANGES, RANGES)
def test_overlaps(ranges, others):
    expected = [any(set(each) & set(other) for other in others) for each in ranges]
    assert spans_of(ranges).overlaps(spans_of(others)).tolist() == expected


@settings(derandomize=True)
@given(st.sets(st.integers(0, SIZE)).map(sorted))
def test_containing(bounds):
    ranges = [range(*pair) for pair in zip(bounds[::2], bounds[1::2], strict=False)]
    rows = {at: row for row, each in enumerate(ranges) for at in each}
    found = spans_of(ranges).containing(np.arange(SIZE))
    assert found.tolist() == [rows.get(at, -1) for at in range(SIZE)]


@settings(derandomize=True)
@given(st.lists(st.booleans()))
def test_runs_are_the_longest_stretches_of_a_mask(mask):
    spans = runs(np.array(mask, np.bool_))
    assert spans.mask(len(mask)).tolist() == mask
    assert (spans.length > 0).all()
    assert (spans.start[1:] > spans.end[:-1]).all()


@settings(derandomize=True)
@given(st.lists(st.integers(0, SIZE)).map(sorted))
def test_the_marks_around_a_position(marks):
    array, places = np.array(marks, np.int64), np.arange(SIZE)
    before = [max((mark for mark in marks if mark <= at), default=-1) for at in places]
    after = [min((mark for mark in marks if mark >= at), default=99) for at in places]
    assert last_before(array, places).tolist() == before
    assert first_after(array, places, 99).tolist() == after
    assert is_at(places, array).tolist() == [at in marks for at in places]


@pytest.mark.parametrize("marks", [0, 5, 300, 5_000])
@pytest.mark.parametrize("order", [np.sort, np.array])
def test_count_before_many_positions(marks, order):
    random = np.random.default_rng(marks)
    marks, positions = np.sort(random.integers(0, 900, marks)), random.integers(-9, 909, 1_000)
    expected = [(marks < position).sum() for position in order(positions)]
    assert count_before(marks, order(positions)).tolist() == expected

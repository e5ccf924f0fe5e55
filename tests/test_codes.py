import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.codes import to_codes, to_string, to_strings
from medner.spans import Spans


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text()))
def test_strings_survive_the_round_trip(strings):
    codes, offsets = to_codes(strings)
    assert to_string(codes) == "".join(string + "\n" for string in strings)
    assert to_strings(codes, Spans(offsets[:-1], offsets[1:] - 1)).to_pylist() == strings


def test_slices_chunks_and_large_strings():
    array = pa.array(["甲", "𤸷痹", "é"])
    for strings in (
        array[1:],
        pa.chunked_array([array[1:2], array[2:]]),
        array[1:].cast("large_string"),
    ):
        assert to_string(to_codes(strings)[0]) == "𤸷痹\né\n"

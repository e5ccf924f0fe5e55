"""Where a number with a unit stands, and whether the name before it needs a closer look."""

import numpy as np

from medner.arrays import Codes, Ints, Mask, kernel
from medner.codes import CODE_POINTS
from medner.spans import Spans

LEADS_ON = "由从过于约为达至在眼肢"
"""The tagger may take one of these for the end of a name."""

_DIGIT, _IN_NUMBER, _BEFORE_UNIT, _SEPARATOR, _BEFORE_NAME, _ENDS_MEASURE, _LEADS_ON = (
    1 << bit for bit in range(7)
)
_CLASSES = {
    _DIGIT: "0123456789",
    _IN_NUMBER: "0123456789./~-<>≤≥",
    _BEFORE_UNIT: " ×X*",
    _SEPARATOR: " :为",
    _BEFORE_NAME: " ,。;:、|\n查测示者",
    _ENDS_MEASURE: "ABDEFGHIJKNOPQRSTUVW量高长重围",
    _LEADS_ON: LEADS_ON,
}
_CLASS_OF = np.zeros(CODE_POINTS, np.uint8)
for _class, _characters in _CLASSES.items():
    _CLASS_OF[[*map(ord, _characters)]] |= _class

_OPEN, _CLOSE = ord("("), ord(")")
_WHOLE, _KNOWN = 1, 2
_NEAR = 4


def find_numbered(
    codes: Codes, units: Spans, is_telling: Mask, *, tests: Spans, term_ends: Ints
) -> tuple[Spans, Mask]:
    """Each unit with its number, or an empty span if it has none; and which need a closer look.

    Most numbers follow one of the `tests` that starts its clause, or are the sizes of lesions.
    """
    start, end, is_open = _numbered(
        codes, _CLASS_OF, units.start, units.end, is_telling, tests.start, tests.end, term_ends
    )
    return Spans(start, end), is_open


@kernel
def _numbered(
    codes: Codes,
    class_of: np.ndarray,
    starts: Ints,
    ends: Ints,
    is_telling: Mask,
    test_starts: Ints,
    test_ends: Ints,
    term_ends: Ints,
) -> tuple[Ints, Ints, Mask]:
    name_at = np.zeros(len(codes) + 1, np.uint8)  # what ends at each place
    for end in term_ends:
        name_at[end] = _KNOWN
    for row in range(len(test_starts)):
        start, end = test_starts[row], test_ends[row]
        opens_clause = class_of[codes[start - 1]] & _BEFORE_NAME
        is_cut = class_of[codes[start]] & _IN_NUMBER or class_of[codes[end - 1]] & _LEADS_ON
        name_at[end] = _WHOLE if opens_clause and not is_cut else _KNOWN

    starts, ends, is_open = starts.copy(), ends.copy(), np.zeros(len(starts), np.bool_)
    for row in range(len(starts)):
        start, end = starts[row] - 1, ends[row]
        if codes[start] == _OPEN and codes[end] == _CLOSE:  # 体温(℃)：38.2
            end += 2 if class_of[codes[end + 1]] & _SEPARATOR else 1
            has_number = class_of[codes[end]] & _IN_NUMBER
            while class_of[codes[end]] & _IN_NUMBER:
                end += 1
        else:
            start += 0 if class_of[codes[start]] & _BEFORE_UNIT else 1
            has_number = class_of[codes[start - 1]] & _DIGIT
            while has_number and class_of[codes[start - 1]] & _IN_NUMBER:
                start -= 1
        if not has_number:
            ends[row] = starts[row]
            continue
        starts[row], ends[row] = start, end
        name_end = start - 1 if class_of[codes[start - 1]] & _SEPARATOR else start
        may_end_name = (
            class_of[codes[name_end - 1]] | class_of[codes[name_end - 2]]
        ) & _ENDS_MEASURE
        is_near_name = name_at[max(start - _NEAR, 0) : end].any()
        is_open[row] = name_at[name_end] != _WHOLE and (
            is_telling[row] or is_near_name or may_end_name > 0
        )
    return starts, ends, is_open

from hypothesis import given, settings
from hypothesis import strategies as st

from medner.codes import to_codes
from medner.spans import Spans
from medner.text.lexicon import MISSING, Lexicon

TERMS = st.lists(st.text("头痛风𤸷", min_size=1, max_size=3))
TEXT = st.text("头痛风𤸷热")


def rows(found):
    spans, terms = found
    return list(zip(spans.start.tolist(), spans.end.tolist(), terms.tolist(), strict=True))


def occurrences(terms, text):
    return sorted(
        {
            (at, at + len(term), terms.index(term))
            for term in terms
            for at in range(len(text))
            if text.startswith(term, at)
        }
    )


@settings(derandomize=True, deadline=None)
@given(TERMS, TEXT)
def test_every_finds_all_occurrences(terms, text):
    assert rows(Lexicon(terms).every(to_codes([text])[0])) == occurrences(terms, text)


@settings(derandomize=True, deadline=None)
@given(TERMS, TEXT)
def test_longest_is_forward_maximum_matching(terms, text):
    expected = []
    for found in sorted(occurrences(terms, text), key=lambda found: (found[0], -found[1])):
        if not expected or found[0] >= expected[-1][1]:
            expected.append(found)
    assert rows(Lexicon(terms).longest(to_codes([text])[0])) == expected


@settings(derandomize=True, deadline=None)
@given(TERMS, st.lists(TEXT))
def test_lookup_finds_whole_terms_only(terms, queries):
    codes, offsets = to_codes(queries)
    found = Lexicon(terms).lookup(codes, Spans(offsets[:-1], offsets[1:] - 1))
    assert found.tolist() == [terms.index(q) if q in terms else MISSING for q in queries]


def test_no_match_splits_a_latin_word():
    assert rows(Lexicon(["K"]).longest(to_codes(["KG OK 血K3"])[0])) == [(7, 8, 0)]

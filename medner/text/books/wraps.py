"""Tells the line ends of a hard-wrapped book from those that its author meant."""

from functools import cache

import numpy as np

from medner.arrays import Codes, Ints, Mask
from medner.codes import NEWLINE, SPACE, character_class
from medner.folding import IS_HAN, FoldedText
from medner.spans import Spans, first_after
from medner.text.lexicon import Lexicon
from medner.text.words import TCM_DICTIONARY, read_dictionary

_NEVER_ENDS_LINE = character_class(",、(《“「【〔")
_NEVER_STARTS_LINE = character_class(",。、;:?!)》”」】〕")
_ENDS_PARAGRAPH = character_class("。?!)”」")
_ENDS_CLAUSE = character_class(",。、;?!")
_ENDS_ITEM = character_class(" (")
_STARTS_DIRECTIONS = character_class("上右")
_STARTS_DOSE = character_class("一二三四五六七八九十半各")
_DIGIT = character_class("一二三四五六七八九十廿")

_LONGEST_AGE = 12
_NARROWEST_PAGE = 30
_LONGEST_ITEM = 6


def find_wraps(text: FoldedText, is_book: Mask, fixed: Mask) -> Spans:
    """The line ends to drop, each with the space that pads it. `fixed` ones always stay."""
    codes = text.codes
    feeds = np.flatnonzero(codes == NEWLINE)
    start = np.concatenate([[0], feeds[:-1] + 1])
    is_padded = codes[feeds - 1] == SPACE
    lines = Spans(start, feeds - is_padded)
    document = text.document_of(feeds)
    is_last = feeds == text.documents.end[document] - 1

    width = np.maximum.reduceat(lines.length, np.flatnonzero(np.roll(is_last, 1)))[document]
    is_wrapped = is_padded | _is_evenly_wrapped(lines.length, width, document)
    may_join = is_book[document] & is_wrapped & ~is_last & ~fixed[feeds]
    may_join &= (lines.length > 0) & (_next(lines.length) > 0)
    joins = may_join & _runs_on(codes, lines, width, is_last)
    return Spans(lines.end[joins], feeds[joins] + 1)


def find_blanks(text: FoldedText, is_book: Mask) -> Mask:
    """Indentation, spaces at the ends of lines, and the line feeds of empty lines."""
    codes = text.codes
    at = np.flatnonzero((codes == SPACE) | (codes == NEWLINE))
    at = at[is_book[text.document_of(at)]]
    is_feed = codes[at] == NEWLINE
    opens_document = np.isin(at, text.documents.start)
    opens_run = (np.diff(at, prepend=-2) > 1) | opens_document
    run = np.cumsum(opens_run) - 1
    feeds_before = np.cumsum(is_feed) - is_feed
    is_first_feed = is_feed & (feeds_before == feeds_before[opens_run][run])
    has_feed = np.bincount(run, is_feed)[run] > 0
    blanks = np.zeros(len(codes), np.bool_)
    blanks[at] = (has_feed & ~is_first_feed) | opens_document[opens_run][run]
    return blanks


def _is_evenly_wrapped(length: Ints, width: Ints, document: Ints) -> Mask:
    """Whether many lines of the same document stop at one margin."""
    at_margin = np.bincount(document, (length >= width - 2) & (width >= 18))
    return ((at_margin >= 3) & (3 * at_margin >= np.bincount(document, length > 0)))[document]


def _runs_on(codes: Codes, lines: Spans, width: Ints, is_last: Mask) -> Mask:
    """Whether each line's sentence, bracket or item of a list goes on in the next line."""
    length, is_first = lines.length, np.roll(is_last, 1)
    last, following = codes[lines.end - 1], _next(codes[lines.start])
    second = _next(codes.take(lines.start + 1, mode="clip"))

    # The run of Han characters on either side of the line end, and the sign that bounds it.
    signs = np.concatenate([[-1], np.flatnonzero(~IS_HAN.take(codes))])
    before = signs[np.searchsorted(signs, lines.end) - 1]
    after = _next(signs[np.searchsorted(signs, lines.start)])
    tail, head = lines.end - 1 - before, after - _next(lines.start)

    neighbour = np.maximum(np.where(is_first, 0, np.roll(length, 1)), _next(length))
    is_full = (length >= 0.8 * neighbour) & (length >= np.minimum(_NARROWEST_PAGE, 0.8 * width))
    # A book that was wrapped twice has the last characters of a line on a line of their own.
    is_remnant = (tail == length) & (is_first | (length <= 2) & np.roll(is_full, 1))
    in_clause = (tail > 0) & (_ENDS_CLAUSE[codes[before]] | is_remnant)

    is_item = (head <= _LONGEST_ITEM) & (_ENDS_ITEM[codes[after]] | (codes[after] == ord(":")))
    opens_entry = (is_item & (head >= 2)) | _STARTS_DIRECTIONS[following]
    ends_item = (codes[before] == SPACE) & (tail >= 2) & (tail <= _LONGEST_ITEM)
    ends_item &= ~(_STARTS_DOSE[following] | _STARTS_DOSE[second]) | _STARTS_DIRECTIONS[following]
    is_whole = opens_entry & (ends_item | (length < _NARROWEST_PAGE))
    # Hardly any item is a single character, so one beside the line end is part of a name.
    in_name = (codes[before] == SPACE) & is_item & (np.minimum(tail, head) == 1) & (length >= 20)
    in_name |= _splits_word(codes, lines)

    is_cut = (in_name & ~_STARTS_DIRECTIONS[following]) | (
        (is_full | in_clause) & ~_ENDS_PARAGRAPH[last] & ~is_whole
    )
    is_cut &= ~((head == 1) & _are_ages(codes, after))
    return (
        _NEVER_ENDS_LINE[last]
        | _NEVER_STARTS_LINE[following]
        | _splits_brackets(codes, lines)
        | is_cut
    )


def _are_ages(codes: Codes, places: Ints) -> Mask:
    """Where a bracket opens that ends in an age, as in a case's header: 某(二九), 某(吴江,十岁)."""
    ends = first_after(np.flatnonzero(codes == ord(")")), places, 0)
    before, last = codes.take(ends - 2, mode="wrap"), codes[ends - 1]
    is_age = (last == ord("岁")) | (ends - places == 3) & _DIGIT[before] & _DIGIT[last]
    return is_age & (codes[places] == ord("(")) & (ends - places <= _LONGEST_AGE)


def _splits_word(codes: Codes, lines: Spans) -> Mask:
    """Whether a known word runs over each line's end."""
    following = _next(lines.start)
    around = np.stack([lines.end - 2, lines.end - 1, following, following + 1], axis=1)
    found, _ = _words().every(codes.take(around.ravel(), mode="wrap"))
    line, first = np.divmod(found.start, 4)
    splits = np.zeros(len(lines), np.bool_)
    splits[line[(first < 2) & (first + found.length > 2) & (first + found.length <= 4)]] = True
    return splits


@cache
def _words() -> Lexicon:
    return Lexicon(read_dictionary(TCM_DICTIONARY, delimiter=",")[0])


def _splits_brackets(codes: Codes, lines: Spans) -> Mask:
    """Whether a bracket that opens in each line closes in the next."""
    brackets = np.flatnonzero((codes == ord("(")) | (codes == ord(")")))
    line = np.searchsorted(lines.end, brackets)
    is_pair = (codes[brackets[:-1]] == ord("(")) & (codes[brackets[1:]] == ord(")"))
    splits = np.zeros(len(lines), np.bool_)
    splits[line[:-1][is_pair & (np.diff(line) == 1)]] = True
    return splits


def _next(values: np.ndarray) -> np.ndarray:
    """For each line, the value of the line after it."""
    return np.concatenate([values[1:], values[:1]])

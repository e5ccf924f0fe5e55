"""Cuts a page into the parts that an ingredient list is made of."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Ints, Mask
from medner.codes import NEWLINE, SPACE, character_class
from medner.folding import IS_HAN
from medner.rules.pack import RulePack
from medner.rules.prescriptions.doses import RemarkReader, Remarks
from medner.rules.prescriptions.page import FINDINGS, NOTE, Cues, Page
from medner.spans import Spans, count_before, in_order, runs

Kinds = NDArray[np.uint8]

_LONGEST_NAME = 6
_LONGEST_QUALIFIER = 4
_LONGEST_REMARK = 80


class Kind:
    """Plain numbers, since numpy is slow to compare an array with an enum."""

    # Gaps. A run of them is one token, of the highest kind in it.
    SPACE = 1
    PAUSE = 2
    COMMA = 3
    STOP = 4
    COLON = 5
    LINE_END = 6
    PARAGRAPH_END = 7
    # Parts of a name.
    HERB = 8
    WORD = 9
    PREFIX = 10
    SUFFIX = 11
    # Remarks on a herb.
    NOTE = 12
    DOSE = 13
    PREPARATION = 14
    # All else.
    DIRECTION = 15
    PROSE = 16


_CHARACTERS = {
    Kind.SPACE: " ○?",
    Kind.PAUSE: "、",
    Kind.COMMA: ",",
    Kind.STOP: "。;.",
    Kind.COLON: ":",
    Kind.LINE_END: "\n",
    Kind.WORD: "KHT□",  # Books print KT, HT or a box for a rare character.
    Kind.NOTE: NOTE,
}


@dataclass(frozen=True, slots=True)
class Tokens:
    """Spans that cover a page without gaps. The last one, a BREAK, is PROSE."""

    spans: Spans
    kind: Kinds
    is_known: Mask
    """Whether a token is a herb that the model or the ontology knows."""
    remarked: Ints
    """The token of each row of `remarks`."""
    remarks: Remarks
    cues: Cues

    def starts(self, *kinds: int) -> Ints:
        return self.spans.start.compress(is_one_of(self.kind, *kinds))


class Tokenizer:
    def __init__(self, rules: RulePack) -> None:
        self._dose_words, self._cue_words = rules["herb_doses"], rules["ingredient_cues"]
        self._reader = RemarkReader(rules)
        self._in_dose = character_class(self._reader.alphabet)
        self._kinds = np.where(IS_HAN, np.uint8(Kind.WORD), np.uint8(Kind.PROSE))
        for kind, characters in _CHARACTERS.items():
            self._kinds[[ord(character) for character in characters]] = kind

    def __call__(self, page: Page) -> Tokens | None:
        """None where no list can be, since there is neither a herb nor a word of directions."""
        herbs = _known_herbs(page)
        # A herb of one character, such as 姜, is as often a part of another name.
        names = herbs[herbs.length > 1]
        cues = page.cues(self._cue_words, names=names)
        if not len(herbs) and not len(cues("directions")):
            return None
        dose_words = page.cues(self._dose_words, names=names).spans
        names = names[~names.overlaps(dose_words) & ~names.overlaps(cues.spans)]

        spans, kind = self._cut(page, names, self._inline_doses(page, names, dose_words), cues)
        is_known = herbs.mask(len(page))[spans.start]
        kind[(kind == Kind.WORD) & (spans.length > _LONGEST_NAME)] = Kind.PROSE
        (words,) = (kind == Kind.WORD).nonzero()
        kind[words] = _sort_words(page, cues, spans, kind, is_known)
        letters = words[(kind[words - 1] == Kind.PAUSE) & (spans.length[words] == 1)]
        goes_on = (beside(kind, letters, -1) == Kind.PREPARATION) & ~is_known[letters]
        kind[letters[goes_on]] = Kind.PREPARATION  # The 尖 of 去皮、尖.

        is_remark = (kind >= Kind.NOTE) & (kind <= Kind.PREPARATION)
        remarked = np.flatnonzero(is_remark & (spans.length <= _LONGEST_REMARK))
        # A note on running text is commentary, and not worth reading.
        is_commentary = (kind[remarked] == Kind.NOTE) & (beside(kind, remarked, -1) == Kind.PROSE)
        remarked = remarked[~is_commentary]
        remarks = Remarks.read(self._reader, page.text.codes, spans[remarked])
        return Tokens(spans, kind, is_known, remarked, remarks, cues)

    def _cut(self, page: Page, names: Spans, doses: Spans, cues: Cues) -> tuple[Spans, Kinds]:
        """The tokens, with all words still of the kind WORD."""
        kinds = self._kinds.take(page.body)
        stops = np.flatnonzero(kinds == Kind.STOP)
        kinds[stops[page.body[stops + 1] == NEWLINE]] = Kind.PARAGRAPH_END
        kinds[doses.positions()] = Kind.DOSE
        kinds[cues("directions").positions()] = Kind.DIRECTION
        kinds[cues("scopes").positions()] = Kind.DOSE
        kinds[names.positions()] = Kind.HERB
        kinds[_lost_characters(page, kinds, cues)] = Kind.WORD
        kinds[page.headings.positions()] = kinds[page.verses.positions()] = Kind.PROSE
        is_start = np.ones(len(page) + 1, np.bool_)
        is_start[1:-1] = np.diff(np.maximum(kinds, np.uint8(Kind.PARAGRAPH_END)))
        is_start[names.start] = is_start[page.notes.start] = True
        spans = Spans.between(np.flatnonzero(is_start))
        kind = kinds[spans.start]
        # Only a run of gaps is of mixed kinds.
        (gaps,) = ((kinds <= Kind.PARAGRAPH_END) & ~is_start[:-1]).nonzero()
        np.maximum.at(kind, count_before(spans.start, gaps) - 1, kinds[gaps])
        return spans, kind

    def _inline_doses(self, page: Page, names: Spans, dose_words: Spans) -> Spans:
        possible = self._in_dose.take(page.body)
        possible[names.positions()] = False
        spaces = np.flatnonzero(page.body == SPACE)
        possible[spaces] = (page.body[spaces - 1] >= ord("0")) & (page.body[spaces - 1] <= ord("9"))
        spans = runs(possible)
        spans = spans[(spans.length > 1) & (spans.length <= _LONGEST_REMARK)]
        doses = Remarks.read(self._reader, page.body, spans[spans.overlaps(dose_words)]).doses()
        doses = doses[doses.length > 0]
        return Spans(doses.start - (page.body[doses.start - 1] == ord("各")), doses.end)


def is_one_of(kinds: Kinds, *wanted: int) -> Mask:
    table = np.zeros(Kind.PROSE + 1, np.bool_)
    table[[*wanted]] = True
    return table.take(kinds)


def beside(kind: Kinds, rows: Ints, step: int) -> Kinds:
    """The kind of the next token to the left (-1) or right (1) that is not a gap."""
    is_gap = kind.take(rows + step, mode="wrap") <= Kind.PARAGRAPH_END
    return kind.take(rows + step * (1 + is_gap), mode="wrap")


def _known_herbs(page: Page) -> Spans:
    """The ontology's herbs, whose edges are sure, and the model's elsewhere."""
    listed, tagged = page.known("herb"), page.tagged("herb")
    if not len(tagged):
        return listed
    tagged = tagged[IS_HAN[page.body[tagged.start]] & IS_HAN[page.body[tagged.end - 1]]]
    return in_order(listed, tagged[~tagged.overlaps(listed)])


def _lost_characters(page: Page, kinds: Kinds, cues: Cues) -> Ints:
    """The spaces within names such as 刺 皮, where a book has lost a character."""
    suffixes = cues("suffixes").start
    at = suffixes[page.body[suffixes - 1] == SPACE] - 1
    around = kinds.take(at[:, None] + (-2, -1, 1, 2), mode="wrap")
    return at[(is_one_of(around, Kind.WORD, Kind.HERB) == (False, True, True, False)).all(axis=1)]


def _sort_words(page: Page, cues: Cues, spans: Spans, kind: Kinds, is_known: Mask) -> Ints:
    """Whether each short stretch between herbs, doses and gaps is a name, part of one, or not."""
    (rows,) = (kind == Kind.WORD).nonzero()
    words, before, after = spans[rows], kind[rows - 1], kind[rows + 1]
    follows, precedes = before == Kind.HERB, after == Kind.HERB

    def covered(*lists: str) -> Mask:
        return cues(*lists).mask(len(page))

    is_change = words.overlaps(cues("changes")) | precedes & (page.body[words.end - 1] == ord("去"))
    is_remarked = is_one_of(after, Kind.NOTE, Kind.DOSE)
    is_other = words.overlaps(page.tagged(*FINDINGS, "effect", "cause"))
    is_prose = words.overlaps(cues("prose")) | is_other & ~is_remarked
    is_prose &= ~_are_flanked(kind, rows, words.length)

    is_attached = is_one_of(before, Kind.HERB, Kind.DOSE)
    is_attached |= (before == Kind.COMMA) & (after == Kind.COMMA) & ~is_prose
    is_dosed = is_remarked & ~follows & (words.length > 1)
    is_process = covered("preparations")[words.end - 1] & ~is_prose
    is_preparation = is_process | words.overlaps(cues("preparations")) & is_attached
    is_preparation |= is_prose & follows & (after == Kind.DOSE)  # 地黄取汁二钱
    is_only_process = (words.length > 1) & words.within(cues("preparations")) & ~is_known[rows]
    is_preparation &= (~is_dosed | is_only_process) & ~precedes

    # What touches a herb is part of its name, unless a line ended there or herbs follow.
    suffixes = covered("suffixes")
    is_affix = ~words.overlaps(runs(~covered("prefixes", "suffixes")))
    is_loose = ~is_known[rows] & (words.length <= _LONGEST_QUALIFIER)
    is_loose &= (words.length == 1) | ~(follows & precedes)
    is_tail = (words.length <= 2) | is_remarked
    is_suffix = follows & (is_affix | is_loose & is_tail & ~page.is_wrap(words.start))
    is_prefix = precedes & (is_affix | is_loose & ~page.is_wrap(words.end))
    is_prefix &= is_affix | (before < Kind.DIRECTION)
    is_prefix |= precedes & is_process
    choices = (
        (is_change, Kind.PROSE),
        (is_preparation, Kind.PREPARATION),
        (is_prose, Kind.PROSE),
        (is_suffix & (~is_prefix | suffixes[words.start]), Kind.SUFFIX),
        (is_prefix, Kind.PREFIX),
    )
    return np.select([mask for mask, _ in choices], [choice for _, choice in choices], Kind.WORD)


def _are_flanked(kind: Kinds, rows: Ints, length: Ints) -> Mask:
    """Which words stand between the items of a list, where even 梁上尘 is a name."""
    before, after = kind[rows - 1], kind[rows + 1]
    left, right = beside(kind, rows, -1), beside(kind, rows, 1)
    is_noted = (after == Kind.NOTE) & is_one_of(before, Kind.SPACE, Kind.LINE_END, Kind.NOTE)
    is_noted &= is_one_of(left, Kind.NOTE, Kind.HERB) | (beside(kind, rows + 1, 1) == Kind.HERB)
    is_qualifier = (after == Kind.HERB) & is_one_of(left, Kind.HERB, Kind.NOTE)
    is_spaced = (after == Kind.SPACE) & (left < Kind.DIRECTION) & (right < Kind.DIRECTION)
    return is_noted | (before == Kind.SPACE) & (length <= _LONGEST_QUALIFIER) & (
        is_qualifier | is_spaced
    )

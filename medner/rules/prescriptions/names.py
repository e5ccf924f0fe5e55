"""Finds the names of formulas by their form and place."""

from dataclasses import dataclass, fields, replace

import numpy as np

from medner.arrays import Mask
from medner.codes import SPACE, character_class
from medner.folding import IS_HAN
from medner.rules.columns import following, holds, merged, pick
from medner.rules.pack import WordTable
from medner.rules.patterns import NUMERALS
from medner.rules.prescriptions.page import BREAK, FINDINGS, NOTE, Cues, Page
from medner.spans import Spans, in_order, is_at, last_before, runs

_LONGEST_NAME = 16
_LONGEST_UNTAGGED_NAME = 8
_LONGEST_PLAIN_TITLE = 6
_LONGEST_DESCRIPTION = 10
_REACH_OF_STATEMENT = 8
FILLER = character_class(f" ,。、;:.\n)】”」{NOTE}第{NUMERALS}0123456789")
_BEFORE_TITLE = character_class(f"\n{BREAK}〕】》○【[(")
_AFTER_TITLE = character_class(f"\n{BREAK}{NOTE} :方】])")
_COUNTS_PILLS = character_class(f"{NUMERALS}数余两")
_ENDS_ENTRY = character_class(f"。{NOTE}")
_AFTER_DAMAGED_NAME = character_class(" 。,:方治主")
_SKIPPED = character_class(" 又")
_DESCRIBES = character_class("方药")


@dataclass(frozen=True, slots=True)
class Names:
    spans: Spans
    has_form: Mask
    """It ends in 汤, 丸 or the like."""
    opens_line: Mask
    is_title: Mask
    """It stands in a heading or opens a line, and what follows is about it."""
    is_spaced_out: Mask
    """It fills a heading or a line, or opens one up to a space, colon or bracket."""
    is_prescribed: Mask
    """主之 or the like follows it."""
    is_description: Mask
    """It is a title that only says what its list is for: 治噎方."""
    cues: Cues

    def __getitem__(self, rows: Mask) -> "Names":
        columns = [column.name for column in fields(self) if column.name != "cues"]
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})


def find_names(page: Page, table: WordTable) -> Names:
    listed = page.known("herb", "formula")
    cues = page.cues(table, names=Spans(listed.start, listed.end - 1))
    phrases = _phrases(page, cues)
    spans = _named(page, cues, phrases)
    if len(titles := _other_titles(page, cues, phrases)):
        spans = in_order(spans, titles[~titles.overlaps(spans)])
    if len(page.headings):
        spans = in_order(spans, _amid_names(page, cues, spans))
    # Two herbs that have lost the space between them are no formula: 陈皮石膏.
    herbs = page.known("herb")
    is_herb = is_at(spans.start, herbs.start) & is_at(spans.end, herbs.end[herbs.length > 1])
    is_herb &= ~spans.overlaps(page.headings) & ~is_at(spans.end, page.known("formula").end)
    spans = spans[~(is_herb | spans.within(herbs) | spans.overlaps(cues("generic", "others")))]

    body, indicates = page.body, cues("indicates").start
    opens_line = _BEFORE_TITLE[body[spans.start - 1 - _SKIPPED[body[spans.start - 1]]]]
    opens_statement = is_at(spans.end, indicates) & ~IS_HAN[body[spans.start - 1]]
    has_form = is_at(spans.end, cues("forms").end)
    # One entry of several on a line: …（《简便方》）五精丸：常服补益。
    opens_statement |= has_form & (body[spans.end] == ord(":")) & _ENDS_ENTRY[body[spans.start - 1]]
    is_introduced = _AFTER_TITLE[body[spans.end]] | opens_statement
    is_introduced |= FILLER[body[spans.end]] & is_at(spans.end + 1, indicates)
    # In case records, a name and a full stop on a line of their own close the case above.
    is_last = page.line_of(spans.end).end == spans.end + 1
    is_stated = holds(Spans(spans.end, spans.end + _REACH_OF_STATEMENT), indicates)
    is_introduced |= is_last & (is_stated | (body[spans.end] != ord("。")))
    in_heading = spans.overlaps(page.headings)
    return Names(
        spans,
        has_form=has_form,
        opens_line=opens_line,
        is_title=in_heading | opens_line & is_introduced | opens_statement,
        is_spaced_out=in_heading | opens_line & _AFTER_TITLE[body[spans.end]],
        is_prescribed=is_at(spans.end, cues("prescribed").start),
        is_description=_are_descriptions(page, spans),
        cues=cues,
    )


def _phrases(page: Page, cues: Cues) -> Spans:
    """In a heading, or the name that opens a line, a space stands for a lost character."""
    body, forms = page.body, cues("forms")
    forms = forms[(body[forms.start - 1] == SPACE) & _AFTER_DAMAGED_NAME[body[forms.end]]]
    is_early = forms.start - page.line_of(forms.start).start <= _LONGEST_PLAIN_TITLE
    places = merged(page.headings.positions(), forms.start[is_early] - 1)
    spaces = places[(body[places] == SPACE) & IS_HAN[body[places - 1]]]
    lost = spaces[~is_at(spaces, cues("forms", "links").end)]
    if not len(lost):
        return page.phrases
    is_han = IS_HAN.take(page.body)
    is_han[lost] = True
    return runs(is_han)


def _are_descriptions(page: Page, spans: Spans) -> Mask:
    """Titles that end in 方 or 药, unless the ontology knows them and they don't open with 治."""
    is_described = _DESCRIBES[page.body[spans.end - 1]]
    is_known = is_at(spans.end, page.known("formula").end)
    return is_described & (~is_known | (page.body[spans.start] == ord("治")))


def _named(page: Page, cues: Cues, phrases: Spans) -> Spans:
    """Words that end as a formula's name does, from the word that leads up to them."""
    tagged = page.tagged("formula")
    forms, known = cues("forms").end, page.known("formula").end
    end = merged(forms, known[~is_at(known, forms)])
    tagged_start = pick(tagged.start, tagged.containing(end - 1), len(page))
    is_combined = page.body[end] == ord("合")  # 四君子汤合四物汤
    combined = end[is_combined]
    ends_name = is_at(end, phrases.end) | is_at(end, tagged.end) | is_combined
    ends_name |= is_at(end, cues("links", "indicates", "prescribed").start)
    end, tagged_start = end[ends_name], tagged_start[ends_name]
    is_tagged = tagged_start < end

    phrase = last_before(merged(phrases.start, combined + 1), end - 1)
    phrase += page.body[phrase] == ord("又")
    leads = cues("leads", "prescribed")
    start = np.maximum(phrase, last_before(leads.end, end - 2))
    # A short heading is a name from its first character: 治中汤.
    in_heading = page.headings.containing(end - 1) >= 0
    if in_heading.any():
        is_plain = in_heading & (end - phrase <= _LONGEST_PLAIN_TITLE)
        is_plain &= page.body[phrase - 1] != ord("。")
        is_plain &= ~Spans(phrase, end).overlaps(leads[leads.length > 1])
        start = np.where(is_plain, phrase, start)

    # Where no word marks the left edge, as in 头痛桂枝汤主之, the model's stands.
    findings = page.tagged(*FINDINGS)
    runs_in = Spans(start, np.minimum(tagged_start, end)).overlaps(findings)
    runs_in |= end - start > _LONGEST_UNTAGGED_NAME
    is_entry = _BEFORE_TITLE[page.body[start - 1]] & _AFTER_TITLE[page.body[end]]
    is_whole = (start == phrase) & (in_heading | is_entry)
    start = np.where(runs_in & is_tagged & ~is_whole, np.maximum(start, tagged_start), start)

    spans = Spans(start, end)
    shortest = np.where(in_heading | is_tagged, 2, 3)
    is_name = (spans.length >= shortest) & (spans.length <= _LONGEST_NAME)
    is_name &= is_whole | is_tagged | ~runs_in
    is_counted = _COUNTS_PILLS[page.body[start]] & _COUNTS_PILLS[page.body[end - 2]]
    is_name &= ~is_counted | is_tagged & (spans.length > 3)  # 三十丸 is a dose.
    spans = spans[is_name]
    return spans[spans.end <= following(spans.start, len(page))]


def _other_titles(page: Page, cues: Cues, phrases: Spans) -> Spans:
    """Short titles without such an ending: 肠风方, 雷火神针, and in a heading 治噎方."""
    is_ended = (page.body[phrases.end - 1] == ord("方")) | is_at(
        phrases.end, cues("title_forms").end
    )
    titles = phrases[is_ended & (phrases.length > 2) & (phrases.length <= _LONGEST_DESCRIPTION)]
    if not len(titles):
        return titles
    line, after = page.line_of(titles.start), page.body[titles.end]
    is_alone = (line.end - titles.end <= 1) | _AFTER_TITLE[after] & (after != SPACE)
    titles = titles[(titles.start == line.start) & is_alone]
    is_described = page.body[titles.end - 1] == ord("方")
    is_sentence = Spans(titles.start, titles.end - 1).overlaps(cues("leads"))
    is_title = titles.overlaps(page.headings) | ~is_sentence
    has_name = is_described & is_at(titles.end - 1, cues("title_forms").end) & ~is_sentence
    has_name &= (titles.length > 3) & (page.body[titles.end - 2] != ord("药"))
    return Spans(titles.start, titles.end - has_name)[is_title]


def _amid_names(page: Page, cues: Cues, names: Spans) -> Spans:
    """Headings such as 紫泥金, which only those above and below them show to be names."""
    headings = page.headings
    is_named = headings.overlaps(names)
    document = page.text.document_of(headings.start)
    is_amid = is_named[:-2] & ~is_named[1:-1] & is_named[2:] & (document[:-2] == document[2:])
    headings = headings[1:-1][is_amid]
    spans = page.phrases[is_at(page.phrases.start, headings.start)]
    words = page.text.terms(spans).to_pylist()
    unnumbered = np.fromiter((len(word.rstrip(f"第{NUMERALS}")) for word in words), np.int64)
    spans = Spans(spans.start, spans.start + unnumbered)
    is_name = (spans.length > 2) & (spans.length <= _LONGEST_PLAIN_TITLE)
    is_name &= ~spans.overlaps(cues("leads")) & ~spans.overlaps(page.tagged(*FINDINGS))
    is_name &= ~holds(Spans(spans.start + 1, page.line_of(spans.start).end), page.phrases.start)
    return spans[is_name & ~is_at(spans.end, cues("topics").end)]

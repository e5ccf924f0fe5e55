"""Where the text around each prescription says what it is for."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.rules.columns import NONE, following, holds, pick, preceding
from medner.rules.prescriptions.page import BREAK, Cues, Mentions, Page
from medner.spans import Spans, first_after, is_at, last_before

MOST_IN_A_HEADING = 2

_LONGEST_STATEMENT = 250
_LONGEST_INLINE_STATEMENT = 60
"""Before a recipe in the middle of a paragraph."""
_LONGEST_SEQUEL = 150
_LONGEST_CREDIT = 12
"""From the start of a line to its 治, as in 《圣惠》又治."""
_LONGEST_SUFFERER = 3
"""From 治 to its complaint: 治小儿夜啼."""
_REACH_IN_MONOGRAPH = 16
_REACH_OF_PROPERTIES = 60
_FLAVOURS, _DEGREES = character_class("甘苦辛酸咸淡"), character_class("无有小")
_LEADS_TO_NAME = character_class(",宜用服与")


@dataclass(frozen=True, slots=True)
class Entries:
    """Each has a span for each prescription, which is empty where the text has no such part."""

    preamble: Spans
    """All that leads up to the ingredients."""
    statement: Spans
    """The part of it that says what the prescription is for: 治消渴，口干."""
    sequel: Spans
    """The same after the directions: 亦治金疮."""
    earlier: Spans
    """For a 又方, the statement of the entry that it follows."""
    chapter: Spans
    """The heading above, where it names a complaint."""


def find_entries(page: Page, batch: Batch, cues: Cues, *, bodies: Spans, heads: Spans) -> Entries:
    """`bodies` are the prescriptions' ingredients with their directions."""
    if not len(bodies):
        return Entries(bodies, bodies, bodies, bodies, bodies)
    findings = batch.entities.spans[indication_rows(page, batch, cues)]
    formulas, cues = Mentions(page.body, batch.entities)("formula"), cues.outside(page.notes)
    floor = np.maximum(preceding(bodies.end, 0), last_before(page.breaks, bodies.start))
    floor = np.minimum(floor, bodies.start)
    sequel = _sequels(page, cues, bodies, heads)
    floor = np.clip(preceding(sequel.end, 0), floor, bodies.start)
    own = _statements(page, cues, findings, bodies.start, heads, floor)

    last_finding = last_before(findings.start, bodies.start)
    line = page.line_of(bodies.start).start
    another = last_before(cues("another").start, bodies.start)
    another = np.where(page.body[line] == ord("又"), np.maximum(another, line), another)
    is_stated = holds(own, findings.start) & (last_finding > another)
    runs_on = line < preceding(bodies.end, 0)
    is_another = ~is_stated & ((another >= floor) | runs_on & (heads.length == 0))
    earlier = _earlier_statements(page, cues, findings, own, bodies.start)
    # A heading of several complaints doesn't tell which of them a prescription is for.
    chapter = _chapters(page, cues, findings, formulas, bodies.start)
    first, stop = findings.start.searchsorted((chapter.start, chapter.end))
    # Where nothing else does, it stands, unless they only share a chapter: 消渴小便不利淋病脉证.
    is_miscellany = holds(chapter, np.flatnonzero(page.body == ord("脉")))
    is_apt = (stop - first <= MOST_IN_A_HEADING) | ~(is_stated | is_another | is_miscellany)

    opening = np.where(heads.length > 0, heads.start, np.minimum(own.start, bodies.start))
    is_first = is_at(floor, page.breaks) & (bodies.start - floor <= _LONGEST_SEQUEL)
    opening = np.where(is_first, floor, np.maximum(floor, page.line_of(opening).start))
    # A monograph is full of findings, and a recipe amid its prose has only those beside it.
    is_amid = (heads.length == 0) & (line < bodies.start)
    if is_amid.any():
        is_amid &= _are_in_monographs(page, bodies.start)
        own, sequel = _beside(page, findings, bodies, own, sequel, is_amid)
        is_another &= ~is_amid | (another >= floor) & (page.body[another + 1] == ord("方"))
    return Entries(
        preamble=Spans(opening, bodies.start),
        statement=_where(is_stated, own),
        sequel=sequel,
        earlier=_where(is_another, earlier),
        chapter=_where(is_apt, chapter),
    )


def indication_rows(page: Page, batch: Batch, cues: Cues) -> Ints:
    """The findings in the text proper, and in such brackets as say what is treated."""
    rows, notes = np.flatnonzero(batch.are("indication")), page.notes
    spans = batch.entities.spans[rows]
    openings = Spans(notes.start, np.minimum(notes.end, notes.start + _LONGEST_CREDIT))
    is_kept = pick(holds(openings, cues("treats").start), notes.containing(spans.start), True)
    return rows[is_kept & spans.is_outermost() & (page.body[spans.start] != ord(BREAK))]


def _are_in_monographs(page: Page, places: Ints) -> Mask:
    """Whether each place's chapter opens with a herb's properties: 味甘, 无毒."""
    body, chapter = page.body, last_before(page.chapters, places)
    openings = Spans(chapter, np.minimum(chapter + _REACH_OF_PROPERTIES, len(page) - 1))
    at = np.unique(openings.positions())
    is_flavour = (body[at] == ord("味")) & _FLAVOURS[body[at + 1]]
    is_toxicity = _DEGREES[body[at]] & (body[at + 1] == ord("毒"))
    return holds(openings, at[is_flavour | is_toxicity])


def _beside(
    page: Page, findings: Spans, bodies: Spans, own: Spans, sequel: Spans, wanted: Mask
) -> tuple[Spans, Spans]:
    """The wanted statements and sequels, cut to the sentences that touch their recipe."""
    stops, finding_end = page.sentence_ends, last_before(findings.end, bodies.start)
    start = last_before(stops, finding_end - 1) + 1
    start = np.maximum(start, bodies.start - _LONGEST_INLINE_STATEMENT)
    start = np.where(bodies.start - finding_end <= _REACH_IN_MONOGRAPH, start, own.end)
    end = first_after(stops, bodies.end + 1, len(page))
    return (
        Spans(np.where(wanted, np.clip(start, own.start, own.end), own.start), own.end),
        Spans(sequel.start, np.where(wanted, np.clip(end, sequel.start, sequel.end), sequel.end)),
    )


def _statements(
    page: Page, cues: Cues, findings: Spans, start: Ints, heads: Spans, floor: Ints
) -> Spans:
    """From a prescription's name, or else from the last line that has a finding, to its herbs."""
    is_named = heads.length > 0
    last_finding = last_before(findings.start, start)
    anchor = np.where(is_named, heads.start, np.maximum(last_finding, floor))
    line = page.line_of(anchor).start
    # A name that is marked as a heading may still end the sentence above it.
    ends_sentence = is_named & (line > floor) & _LEADS_TO_NAME[page.body[line - 2]]
    line = page.line_of(line - ends_sentence).start
    is_inline = (page.line_of(start).start == line) & ~_opens_with_treats(cues, line)
    reach = np.where(is_inline, _LONGEST_INLINE_STATEMENT, _LONGEST_STATEMENT)
    item = last_before(np.flatnonzero(page.body == ord("○")), np.minimum(anchor, last_finding))
    opening = np.maximum.reduce([floor, line, item, anchor - reach])

    # In a paragraph with commas, a full stop ends the statement before. Many books have none.
    commas = np.flatnonzero(page.body == ord(","))
    comma = last_before(commas, anchor)
    is_discussion = (is_inline | is_named) & (comma >= opening) & ~_opens_with_treats(cues, line)
    sentence = last_before(page.sentence_ends, comma) + 1
    opening = np.where(is_discussion, np.maximum(opening, sentence), opening)

    # In a run of entries on one line, each starts with the sentence of its own 治.
    treats = cues("treats").end
    treats = treats[holds(Spans(treats, treats + _LONGEST_SUFFERER), findings.start)]
    entry = last_before(page.sentence_ends, last_before(treats, anchor) - 1) + 1
    opening = np.where(is_inline & ~is_named, np.maximum(opening, entry), opening)

    first_finding = first_after(findings.start, opening, len(page))
    commentary = first_after(cues("comments").start, first_finding, len(page))
    end = np.minimum(start, anchor + _LONGEST_STATEMENT)
    end = np.where(is_named & (commentary > anchor), np.minimum(end, commentary), end)
    return Spans(np.minimum(opening, end), end)


def _sequels(page: Page, cues: Cues, bodies: Spans, heads: Spans) -> Spans:
    """A 治 after the directions, unless it opens the next entry."""
    cue = first_after(cues("treats", "governs", "also_treats").start, bodies.end, len(page) - 1)
    line, own_line = page.line_of(cue), page.line_of(bodies.end)
    next_break = first_after(page.breaks, bodies.end, len(page))
    next_start = following(np.where(heads.length > 0, heads.start, bodies.start), len(page))
    is_named_next = following(heads.length > 0, False) & (next_start > line.end)
    is_unclaimed = (next_start >= next_break) | is_named_next

    is_also = is_at(cue, cues("also_treats").start)
    on_own_line = (line.start == own_line.start) & (is_also | (next_start > line.end))
    on_next_line = (cue == own_line.end + 1) & (is_also | is_unclaimed & (heads.length > 0))
    announces = cues("announces").end
    is_opening = is_at(line.end, announces) | is_at(line.end - 1, announces)
    is_sequel = (on_own_line | on_next_line) & ~is_opening & (cue < next_break) & (cue < next_start)

    reasons = cues("explains", "comments").start
    reasoning = first_after(reasons[page.body[reasons - 1] == ord("。")], cue, len(page))
    end = np.minimum.reduce([line.end, cue + _LONGEST_SEQUEL, reasoning])
    sentence_end = first_after(page.sentence_ends, cue, len(page))
    end = np.where(next_start < line.end, np.minimum(sentence_end, next_start), end)
    return _where(is_sequel, Spans(cue, end))


def _earlier_statements(page: Page, cues: Cues, findings: Spans, own: Spans, start: Ints) -> Spans:
    """The last statement of the chapter before each place, also one whose remedy is no list."""
    lines = page.line_of(cues("treats", "governs").start)
    lines = lines[_opens_with_treats(cues, lines.start) & ~lines.overlaps(own)]
    sentence_end = first_after(page.sentence_ends, lines.start, len(page))
    lines = Spans(lines.start, np.minimum(sentence_end, lines.start + _LONGEST_STATEMENT))
    statements = Spans.concat([own, lines])
    statements = statements[holds(statements, findings.start)]
    statements = statements[statements.end.argsort(kind="stable")]
    row = statements.end.searchsorted(start, side="right") - 1
    earlier = Spans(pick(statements.start, row, NONE), pick(statements.end, row, NONE))
    return _where(earlier.start >= _chapter_starts(page, cues, start), earlier)


def _chapters(page: Page, cues: Cues, findings: Spans, formulas: Spans, start: Ints) -> Spans:
    """The last heading of the chapter that names a complaint, and not one remedy's use."""
    headings = page.headings
    is_chapter = holds(Spans(headings.start - 1, headings.start + 1), page.chapters)
    is_statement = holds(headings, cues("treats", "governs", "also_treats", "announces").start)
    is_topic = holds(headings, findings.start) & ~headings.overlaps(formulas)
    topics = headings[is_topic & (is_chapter | ~is_statement)]
    row = topics.end.searchsorted(start, side="right") - 1
    topic = Spans(pick(topics.start, row, NONE), pick(topics.end, row, NONE))
    return _where(topic.start >= _chapter_starts(page, cues, start), topic)


def _chapter_starts(page: Page, cues: Cues, places: Ints) -> Ints:
    """Some books make a chapter of each 又方."""
    chapters, another = page.chapters, cues("another").start
    is_continued = is_at(chapters, another) | is_at(chapters + 1, another)
    is_continued &= ~is_at(chapters, page.text.documents.start)
    return last_before(chapters[~is_continued], places)


def _opens_with_treats(cues: Cues, line_starts: Ints) -> Mask:
    return holds(Spans(line_starts, line_starts + _LONGEST_CREDIT), cues("treats", "governs").start)


def _where(wanted: Mask, spans: Spans) -> Spans:
    return Spans(np.where(wanted, spans.start, 0), np.where(wanted, spans.end, 0))

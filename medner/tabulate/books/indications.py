"""What each prescription is for: by its own words, the entry that it follows, and its chapter."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, offsets_of
from medner.folding import fold
from medner.rules.columns import NONE, marks_in, pick, preceding, take
from medner.rules.prescriptions.entries import MOST_IN_A_HEADING
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.stated import ORIGINS, are_denied, stated_indications
from medner.schemas import STRING
from medner.spans import Spans, first_after
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import Evidence

_REACH_OF_MENTION = 120
"""From 桂枝汤主之 to the 桂枝汤方 under it."""
_TERMS = pa.schema({"term": STRING, "concept_id": STRING})
_CHAPTER = ORIGINS.index("chapter")


def indications(evidence: Evidence, found: Prescriptions, heads: Ints) -> dict[str, pa.Array]:
    """Three parallel lists for each prescription. A term stands once, with its surest origin."""
    stated = stated_indications(evidence.batch, found, are_denied(evidence.batch))
    treated, treated_finding = _treated_by_name(evidence, found, heads)
    prescription = np.concatenate([treated, *(part.prescription for part in stated)])
    finding = np.concatenate([treated_finding, *(part.finding for part in stated)])
    origins = [np.full(len(part.finding), ORIGINS.index(part.origin)) for part in stated]
    origin = np.concatenate([np.zeros(len(treated), np.int64), *origins])
    order = np.lexsort((finding, origin))
    prescription, finding, origin = prescription[order], finding[order], origin[order]
    entities = evidence.rows_of(ENTITIES).select(["term", "concept_id"]).take(finding)

    lacks_chapter = np.flatnonzero(found.entries.chapter.length == 0)
    in_volume, volume_terms = _of_volumes(evidence, found.lists.start[lacks_chapter])
    prescription = np.append(prescription, lacks_chapter[in_volume])
    origin = np.append(origin, np.full(len(in_volume), _CHAPTER))
    terms = pa.concat_tables([entities, volume_terms]).combine_chunks()

    term = terms["term"].combine_chunks().dictionary_encode()
    keys = prescription * len(term.dictionary) + term.indices.to_numpy()
    rows = np.sort(np.unique(keys, return_index=True)[1])
    rows = rows[prescription[rows].argsort(kind="stable")]
    offsets = offsets_of(np.bincount(prescription[rows], minlength=len(heads))).astype(np.int32)
    columns = {
        "indications": terms["term"].combine_chunks().take(rows),
        "indication_ids": terms["concept_id"].combine_chunks().take(rows),
        "indication_origins": pa.array(ORIGINS).take(origin[rows]),
    }
    return {name: pa.ListArray.from_arrays(offsets, values) for name, values in columns.items()}


def _treated_by_name(evidence: Evidence, found: Prescriptions, heads: Ints) -> tuple[Ints, Ints]:
    """Pairs of a prescription and what its name `treats`, there or in the clause just above."""
    batch = evidence.batch
    groups = [
        g for g in batch.annotations.relations if (g.type, g.origin) == ("treats", "sentence")
    ]
    head = np.concatenate([heads[:0], *(group.head for group in groups)])
    tail = np.concatenate([heads[:0], *(group.tail for group in groups)])
    order = head.argsort(kind="stable")

    formulas = np.flatnonzero(batch.are("formula"))
    above = pick(formulas, formulas.searchsorted(heads) - 1, NONE)
    above_start = pick(batch.entities.spans.start, above, NONE)
    floor = np.maximum(preceding(found.lists.end, 0), found.heads.start - _REACH_OF_MENTION)
    documents = batch.text.documents
    floor = np.maximum(floor, documents.start[batch.text.document_of(found.lists.start)])
    terms = evidence.rows_of(ENTITIES)["term"].combine_chunks()
    is_same = pc.equal(take(terms, above), take(terms, heads)).fill_null(False)
    above[~is_same.to_numpy(zero_copy_only=False) | (above_start < floor)] = NONE

    mentions = np.append(above, heads)
    mention, pair = marks_in(Spans(mentions, mentions + 1), head[order])
    prescription, finding = mention % len(heads), tail[order][pair]
    is_own = batch.entities.spans.start[finding] < _next_titles(found)[prescription]
    return prescription[is_own], finding[is_own]


def _next_titles(found: Prescriptions) -> Ints:
    """Where the entry after each prescription starts, if a title such as 备急方 opens it."""
    page = found.page
    titles = page.headings[page.body[page.headings.end - 1] == ord("方")]
    return first_after(titles.start, found.lists.end, len(page))


def _of_volumes(evidence: Evidence, places: Ints) -> tuple[Ints, pa.Table]:
    """The complaints that the volume around each place names: 卷五十八\\消渴门.

    A volume's title is markup, which no model reads, so these are the ontology's terms.
    """
    batch = evidence.batch
    nothing = places[:0], _TERMS.empty_table()
    if not len(batch.sections.path):
        return nothing
    paths = pc.binary_join(take(batch.sections.path, batch.section_of(places)), "/").fill_null("")
    # From the chapter inwards, headings are text, and have been read as such.
    volumes = pa.array([path.rpartition("/")[0] for path in paths.to_pylist()], STRING)
    distinct = volumes.dictionary_encode()
    text = fold(distinct.dictionary)
    matches = evidence.ontology.match(text)
    spans = matches.spans[matches.is_type(*batch.types.names("indication"))].outermost()
    volume = text.document_of(spans.start)
    spans = spans[np.bincount(volume)[volume] <= MOST_IN_A_HEADING]

    if not len(spans):
        return nothing
    terms = text.terms(spans)
    links = evidence.linker.link_terms(terms.to_pylist(), type="disease", in_tcm=True)
    ids = pa.array([link["concept_id"] for link in links], STRING)
    place, match = marks_in(text.documents[distinct.indices.to_numpy()], spans.start)
    return place, pa.table({"term": terms.take(match), "concept_id": ids.take(match)})

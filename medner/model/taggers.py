"""Which model reads which sentences."""

from dataclasses import replace

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Entities
from medner.model import devices
from medner.model.saved import BUNDLED_MODELS, SavedModel
from medner.model.tagger import Tagger
from medner.settings import Settings
from medner.spans import Spans
from medner.text.sentences import unpunctuated_passages, with_breaks

_FEW = 0.1
"""Passages up to this share of a batch, such as the TCM sentences among notes, are cut out."""
_SIGNS_OF_TCM = 2


class Taggers:
    """The user's model, which reads everything, or else a model for each profile."""

    def __init__(self, settings: Settings) -> None:
        devices.resolve(settings.device)  # A missing GPU fails before any work.
        self._device = settings.device
        self._has_bundled_tcm = settings.tcm_model is None
        given = {"all": settings.model, "emr": settings.emr_model, "tcm": settings.tcm_model}
        self._loaded = {
            name: Tagger.load(SavedModel(folder), self._device)
            for name, folder in given.items()
            if folder
        }

    def __call__(self, batch: Batch) -> Batch:
        sentences = batch.sentences
        if own := self._loaded.get("all"):
            entities = Entities.merge(own(batch, sentences))
        else:
            in_note = ~batch.is_tcm[batch.text.document_of(sentences.start)]
            emr = self._run("emr", batch, sentences[in_note])
            tcm = self._run("tcm", batch, sentences[batch.tcm_sentences])
            if len(tcm) and self._has_bundled_tcm:
                tcm = tcm[_are_credible(batch, tcm)]
            entities = _combine(batch, emr, tcm)
        # A break is the character before it. None may cut an entity in two.
        breaks = self._run("breaks", batch, unpunctuated_passages(batch)).spans.start
        if len(breaks):
            joined = Spans(entities.spans.start, entities.spans.end - 1).mask(len(batch.text))
            batch = with_breaks(batch, breaks[~joined[breaks]])
        return replace(batch, entities=entities)

    def _run(self, name: str, batch: Batch, passages: Spans) -> Entities:
        """A bundled model is loaded when it is first needed: most jobs need only one."""
        if not len(passages):
            return Entities.empty()
        if name not in self._loaded:
            self._loaded[name] = Tagger.load(SavedModel(BUNDLED_MODELS / name), self._device)
        tagger = self._loaded[name]
        if passages.length.sum() < _FEW * len(batch.text):
            return _in_own_documents(tagger, batch, passages)
        return tagger(batch, passages)


def _in_own_documents(tagger: Tagger, batch: Batch, passages: Spans) -> Entities:
    """As `tagger(batch, passages)`, but makes no features for the documents without a passage."""
    text = batch.text
    documents = text.documents[np.unique(text.document_of(passages.start))]
    kept = documents.positions()

    def rows(spans: Spans) -> Ints:
        return Spans(*spans.start.searchsorted((documents.start, documents.end))).positions()

    def moved(spans: Spans) -> Spans:
        start = kept.searchsorted(spans.start)
        return Spans(start, start + spans.length)

    matches = batch.matches[rows(batch.matches.spans)]
    excerpt = replace(
        batch,
        text=replace(text, codes=text.codes[kept], source_index=text.source_index[kept]),
        words=moved(batch.words[rows(batch.words)]),
        matches=replace(matches, spans=moved(matches.spans)),
    )
    found = tagger(excerpt, moved(passages))
    start = kept[found.spans.start]
    return replace(found, spans=Spans(start, start + found.spans.length))


def _are_credible(batch: Batch, tcm: Entities) -> Mask:
    """Which of the tcm model's entities stand. In a note it takes names and places for herbs.

    So there, what has no telling shape must be a known term, or have other TCM in its sentence.
    """
    spans = tcm.spans
    in_book = batch.is_tcm[batch.text.document_of(spans.start)]
    if in_book.all():
        return in_book
    is_telling = tcm.is_type(*batch.types.names("traditional")) & ~tcm.is_type("herb", "cause")
    is_known = spans.within(batch.matches.spans) & (spans.length > 1) & ~tcm.is_type("cause")
    sentence = batch.sentences.containing(spans.start)
    signs = np.bincount(sentence, is_telling | (is_known & tcm.is_type("herb")))
    return in_book | is_telling | is_known | (signs[sentence] >= _SIGNS_OF_TCM)


def _combine(batch: Batch, emr: Entities, tcm: Entities) -> Entities:
    """Where both models read a passage, each has the last word on its own kind of medicine."""
    if not len(emr) or not len(tcm):
        return Entities.merge(emr, tcm)
    emr, tcm = Entities.merge(emr), Entities.merge(tcm)
    own_kind = tcm.is_type(*batch.types.names("traditional"))
    emr = emr[~emr.spans.overlaps(tcm.spans[own_kind])]
    taken = emr.spans[~emr.is_type("body_part")]
    return Entities.merge(emr, tcm[own_kind | ~tcm.spans.overlaps(taken)])

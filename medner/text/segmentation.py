"""The first step: from rows of documents to a batch with sections, sentences and words."""

import numpy as np
import pyarrow as pa

from medner.batch import Batch, Sections
from medner.settings import Profile
from medner.tables import schemas
from medner.text.codes import Strings
from medner.text.folding import fold
from medner.text.sentences import split_sentences
from medner.text.words import split_words


def as_documents(texts: Strings) -> pa.Table:
    """Rows of the documents table for bare texts. Their ids are their positions."""
    ids = pa.array(np.arange(len(texts))).cast(pa.string())
    return schemas.make_table(schemas.DOCUMENTS, {"doc_id": ids, "text": texts})


def segment(documents: pa.Table, *, profile: Profile = "auto") -> Batch:
    text = fold(documents["text"])
    is_tcm = np.full(len(documents), profile == "tcm")
    sentences = split_sentences(text)
    words = split_words(text, sentences, is_tcm)
    tcm_sentences = is_tcm[text.document_of(sentences.start)]
    return Batch(documents, text, is_tcm, Sections.empty(), sentences, words, tcm_sentences)

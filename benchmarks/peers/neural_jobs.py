"""Three usual neural jobs, for their speed alone: their weights are random, and they find nothing.

python -m benchmarks.peers.neural_jobs NOTES.jsonl OUT BiLSTM|spaCy|BERT
"""

import re
import sys
from collections.abc import Iterator
from typing import Any

import apache_beam as beam

from benchmarks.peers.job import Find, Span, run, run_with

_TAGS = 25
_SENTENCE = re.compile(r"[^。！？；\n]{1,500}[。！？；\n]*")


def bilstm() -> Find:
    """A BiLSTM of 128 and pytorch-crf's decode, a sentence at a time."""
    import torch
    from torchcrf import CRF

    embed, lstm = torch.nn.Embedding(1 << 16, 100), torch.nn.LSTM(100, 128, bidirectional=True)
    project, crf = torch.nn.Linear(256, _TAGS), CRF(_TAGS)

    @torch.inference_mode()
    def find(text: str) -> list[Span]:
        for sentence in _SENTENCE.findall(text):
            ids = torch.tensor([[ord(character) & 0xFFFF] for character in sentence])
            crf.decode(project(lstm(embed(ids))[0]))
        return []

    return find


def spacy_ner() -> Find:
    """spaCy's default entity recogniser over characters."""
    import spacy

    language = spacy.blank("zh")
    recogniser: Any = language.add_pipe("ner")
    for number in range(_TAGS // 4):
        recogniser.add_label(str(number))
    language.initialize()

    def find(text: str) -> list[Span]:
        language(text)
        return []

    return find


def bert() -> beam.PTransform:
    """A BERT of base size under Beam's RunInference, a sentence at a time."""
    import torch
    import transformers
    from apache_beam.ml.inference.base import ModelHandler, RunInference

    class Handler(ModelHandler):
        def load_model(self) -> Any:
            config = transformers.BertConfig(vocab_size=21_128, num_labels=_TAGS)
            return transformers.BertForTokenClassification(config).eval()

        @torch.inference_mode()
        def run_inference(self, batch: list[str], model: Any, _: Any = None) -> Iterator[Any]:
            for sentence in batch:
                yield model(torch.tensor([[ord(c) % 21_128 for c in sentence[:512]]])).logits.shape

    sentences = beam.FlatMap(lambda note: _SENTENCE.findall(note["text"]))
    return sentences | RunInference(Handler()) | beam.Filter(lambda _: False)


if __name__ == "__main__":
    notes, out, name = sys.argv[1:]
    if name == "BERT":
        run_with(notes, out, bert())
    else:
        run(notes, out, {"BiLSTM": bilstm, "spaCy": spacy_ner}[name])

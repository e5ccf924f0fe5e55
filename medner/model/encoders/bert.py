"""A pretrained BERT, reading one token a character."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from medner.errors import UsageError
from medner.model.architecture import Architecture, BertSpec
from medner.model.encoders.base import Encoder
from medner.model.encoders.embeddings import Embeddings
from medner.model.features import Featuriser

try:
    import transformers
except ImportError as error:
    raise UsageError(
        "BERT models need the transformers extra. In medner's folder: pip install '.[transformers]'"
    ) from error

_START, _END = 0, 1


class BertEncoder(Encoder):
    """BERT's own token table is cut down to its two markers. Characters use our vocabulary."""

    def __init__(
        self, spec: BertSpec, whole: Architecture, features: Featuriser, config: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self._spec = spec
        settings = transformers.BertConfig(**config) if config else self._published_config()
        self.width = settings.hidden_size
        self.embeddings = Embeddings(whole, features, self.width, scale=settings.initializer_range)
        self.bert = transformers.BertModel(settings, add_pooling_layer=False)
        self.dropout = nn.Dropout(whole.dropout)

    def config(self) -> dict[str, object]:
        return self.bert.config.to_diff_dict()

    @torch.no_grad()
    def load_pretrained(self, features: Featuriser) -> list[nn.Parameter]:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        tokens = transformers.AutoTokenizer.from_pretrained(self._spec.pretrained).get_vocab()
        published = transformers.BertModel.from_pretrained(self._spec.pretrained)
        weights = published.state_dict()
        vectors = weights["embeddings.word_embeddings.weight"]
        weights["embeddings.word_embeddings.weight"] = vectors[[tokens["[CLS]"], tokens["[SEP]"]]]
        self.bert.load_state_dict({name: weights[name] for name in self.bert.state_dict()})

        characters = self.embeddings.characters
        characters[0] = vectors[tokens["[MASK]"]]
        for character, row in features.vocabularies["characters"].items():
            # BERT learned Chinese with full-width punctuation, which folding has narrowed.
            wide = chr(ord(character) + 0xFEE0) if character in ",;:?!()" else character
            if token := tokens.get(wide.lower()):
                characters[row] = vectors[token]
        return list(self.parameters())

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        markers = self.bert.embeddings.word_embeddings.weight
        inputs = nn.functional.pad(self.embeddings(ids, lengths).transpose(0, 1), (0, 0, 1, 1))
        position = torch.arange(inputs.shape[1], device=ids.device)
        end = lengths[:, None] + 1
        inputs = torch.where((position == 0)[:, None], markers[_START], inputs)
        inputs = torch.where((position == end)[..., None], markers[_END], inputs)
        states = self.bert(inputs_embeds=inputs, attention_mask=position <= end).last_hidden_state
        return self.dropout(states[:, 1:-1].transpose(0, 1))

    def _published_config(self) -> Any:
        try:
            config = transformers.BertConfig.from_pretrained(self._spec.pretrained)
        except OSError as error:
            raise UsageError(
                f"Cannot load the encoder {self._spec.pretrained}. Set encoder.pretrained to a "
                "hub name that this machine can reach, or to a folder that holds a BERT model."
            ) from error
        config.num_hidden_layers = self._spec.layers or config.num_hidden_layers
        config.vocab_size, config.pad_token_id = 2, None
        return config

"""A whole network in torch."""

from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from medner.errors import UsageError
from medner.model.architecture import Architecture, BertSpec, LatticeSpec, RnnSpec, TemplateSpec
from medner.model.cascade import CascadeDecoder
from medner.model.decoders import CrfDecoder, Decoder, SoftmaxDecoder
from medner.model.encoders.base import Encoder
from medner.model.encoders.lattice import LatticeEncoder
from medner.model.encoders.rnn import RnnEncoder
from medner.model.encoders.templates import TemplateEncoder
from medner.model.features import Featuriser
from medner.model.saved import SavedModel
from medner.model.tags import TagScheme
from medner.model.viterbi import Transitions


class Network(nn.Module):
    def __init__(
        self,
        architecture: Architecture,
        features: Featuriser,
        scheme: TagScheme,
        encoder_config: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.architecture, self.features, self.scheme = architecture, features, scheme
        self.encoder = _make_encoder(architecture, features, encoder_config or {})
        self.decoder = _make_decoder(architecture, self.encoder.width, scheme)

    @classmethod
    def load(cls, model: SavedModel) -> Self:
        architecture = Architecture.model_validate(model.architecture)
        network = cls(architecture, model.features, model.scheme, model.encoder_config)
        weights = {name: torch.tensor(model.tensor(name)) for name in network.state_dict()}
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise UsageError(f"The weights in {model.folder} don't fit its model.json.") from error
        return network.eval()

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Scores by step, sequence, layer and tag, from ids by step, sequence and column."""
        return self.decoder(self.encoder(ids, lengths), lengths).float()

    def valid_transitions(self) -> Transitions:
        parts = (part.detach().cpu().numpy() for part in self.decoder.transitions())
        return Transitions(*parts).only_valid(self.scheme)


def _make_encoder(
    architecture: Architecture, features: Featuriser, config: Mapping[str, Any]
) -> Encoder:
    match architecture.encoder:
        case RnnSpec() as spec:
            return RnnEncoder(spec, architecture, features)
        case LatticeSpec() as spec:
            return LatticeEncoder(spec, architecture, features)
        case TemplateSpec() as spec:
            return TemplateEncoder(spec, architecture, features)
        case BertSpec() as spec:
            from medner.model.encoders.bert import BertEncoder

            return BertEncoder(spec, architecture, features, config)


def _make_decoder(architecture: Architecture, width: int, scheme: TagScheme) -> Decoder:
    spec = architecture.decoder
    if spec.kind == "cascade":
        return CascadeDecoder(spec, width, scheme, architecture.dropout)
    return (CrfDecoder if spec.kind == "crf" else SoftmaxDecoder)(spec, width, scheme)

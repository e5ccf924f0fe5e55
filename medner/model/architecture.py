"""What a network is made of: features, an encoder and a decoder. Recipes and models store this."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt

from medner.model.features import FEATURES

Share = Annotated[float, Field(ge=0, lt=1)]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FeatureSpec(Spec):
    dropout: Share = 0.0
    """How often training hides the feature at a character."""
    min_count: PositiveInt = 1
    max_size: PositiveInt = 50_000
    """With `min_count`, bounds the vocabulary of a feature that has one."""


class RnnSpec(Spec):
    kind: Literal["rnn"]
    width: PositiveInt = 64
    hidden: PositiveInt = 96
    """In each direction."""


class BertSpec(Spec):
    kind: Literal["bert"]
    pretrained: str = "google-bert/bert-base-chinese"
    """A hub name or a folder."""
    layers: PositiveInt | None = None
    """Keep only the first so many."""


class DecoderSpec(Spec):
    kind: Literal["crf", "softmax"] = "crf"
    hidden: PositiveInt | None = None
    """The width of a ReLU layer before the tag scores."""


def _check_features(features: dict[str, FeatureSpec]) -> dict[str, FeatureSpec]:
    if unknown := [name for name in features if name not in FEATURES]:
        raise ValueError(f"{unknown[0]} is not one of {', '.join(FEATURES)}")
    # Encoders rely on the characters being there, and first.
    return {"characters": FeatureSpec()} | features


class Architecture(Spec):
    features: Annotated[dict[str, FeatureSpec], AfterValidator(_check_features)]
    encoder: Annotated[RnnSpec | BertSpec, Field(discriminator="kind")]
    decoder: DecoderSpec = DecoderSpec()
    dropout: Share = 0.2
    window: Annotated[int, Field(ge=16, le=500)] = 128
    """The most characters that the encoder reads at once."""

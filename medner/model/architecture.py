"""What a network is made of: features, an encoder and a decoder. Recipes and models store this."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from medner.model.features import FEATURES

Share = Annotated[float, Field(ge=0, lt=1)]
Method = Literal["skip-gram", "cbow", "cwe"]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FeatureSpec(Spec):
    dropout: Share = 0.0
    """How often training hides the feature at a character."""
    min_count: PositiveInt = 1
    max_size: NonNegativeInt = 50_000
    """With `min_count`, bounds the vocabulary of a feature that has one."""
    shortest: PositiveInt = 2
    """Of the words that get an id. Single characters already have one of their own."""
    vectors: Method | None = None
    """How the feature's first vectors are learned from text."""
    merge_above: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Ontology terms of one type share an id where the cosine of their vectors is higher."""
    character_mean: bool = False
    """Also add the mean of the character vectors of the whole word or unit."""
    grid: Annotated[int, Field(ge=1, le=12)] = 2
    """A glyph is pooled to so many cells a side. 12 is no pooling."""
    font: str | None = None
    """The file that glyphs are drawn from. By default, the system's Noto Sans CJK."""


_ONLY_FOR = {
    "shortest": ("words",),
    "vectors": ("characters", "words", "units", "lattice"),
    "merge_above": ("units",),
    "character_mean": ("word_positions", "unit_positions"),
    "grid": ("glyphs",),
    "font": ("glyphs",),
}


class RnnSpec(Spec):
    kind: Literal["rnn"]
    width: PositiveInt = 64
    hidden: PositiveInt = 96
    """In each direction."""
    cell: Literal["rnn", "lstm", "gru", "peephole"] = "lstm"
    two_way: bool = True


class LatticeSpec(Spec):
    kind: Literal["lattice"]
    heads: PositiveInt = 8
    head_width: PositiveInt = 16
    layers: PositiveInt = 1
    inner_dropout: Share = 0.1


class TemplateSpec(Spec):
    kind: Literal["templates"]
    window: NonNegativeInt = 3
    """How many characters to either side count."""
    width: PositiveInt = 16
    """The rank of the matrix of weights by template and tag."""


class BertSpec(Spec):
    kind: Literal["bert"]
    pretrained: str = "google-bert/bert-base-chinese"
    """A hub name or a folder."""
    layers: PositiveInt | None = None
    """Keep only the first so many."""


class DecoderSpec(Spec):
    kind: Literal["crf", "softmax", "cascade"] = "crf"
    hidden: PositiveInt | None = None
    """The width of a ReLU layer before the tag scores, or of each of a cascade's LSTMs."""
    attention: bool = True
    """Whether a cascade's classes also see self-attention over its boundary states."""


def _check_features(features: dict[str, FeatureSpec]) -> dict[str, FeatureSpec]:
    if unknown := [name for name in features if name not in FEATURES]:
        raise ValueError(f"{unknown[0]} is not one of {', '.join(FEATURES)}")
    for name, spec in features.items():
        for setting in spec.model_dump(exclude_defaults=True):
            if name not in _ONLY_FOR.get(setting, FEATURES):
                raise ValueError(f"{setting} is for {', '.join(_ONLY_FOR[setting])}, not {name}")
    # Encoders rely on the characters being there, and first.
    return {"characters": FeatureSpec()} | features


class Architecture(Spec):
    features: Annotated[dict[str, FeatureSpec], AfterValidator(_check_features)]
    encoder: Annotated[RnnSpec | BertSpec | LatticeSpec | TemplateSpec, Field(discriminator="kind")]
    decoder: DecoderSpec = DecoderSpec()
    dropout: Share = 0.2
    window: Annotated[int, Field(ge=16, le=500)] = 128
    """The most characters that the encoder reads at once."""

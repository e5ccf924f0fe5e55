import torch

from medner.model.architecture import Architecture
from medner.model.encoders.embeddings import Embeddings, word_means
from medner.model.encoders.shapes import GLYPH_SIDE, GlyphReader
from medner.model.encoders.templates import TemplateEncoder
from medner.model.features import Featuriser
from medner.model.tags import BEGIN, END, INSIDE, SINGLE


def test_a_mean_is_over_the_characters_of_a_word_and_never_over_padding():
    vectors = torch.tensor([1.0, 3, 10, 4, 8, 1000])[:, None, None]
    positions = torch.tensor([4 + BEGIN, 4 + END, SINGLE, 8 + BEGIN, 8 + INSIDE, 8 + END])[:, None]
    means = word_means(vectors, positions, torch.tensor([5]))
    assert means.flatten()[:5].tolist() == [2, 2, 10, 6, 6]


@torch.no_grad()
def test_an_unknown_unit_still_gets_the_mean_of_its_characters():
    features = {"units": {}, "unit_positions": {"character_mean": True}}
    whole = Architecture(features=features, encoder={"kind": "rnn"})
    known = {"characters": {"疼": 1, "痛": 2}, "units": {"疼痛": 1}, "unit_positions": {}}
    embeddings = Embeddings(whole, Featuriser(known), 1, scale=1)
    embeddings.characters[:, 0] = torch.tensor([0.0, 2, 4])
    embeddings.vectors("units")[1] = 100
    ids = torch.tensor([[1, 1, BEGIN], [2, 1, END], [2, 0, BEGIN], [1, 0, END]])[:, None]
    assert embeddings(ids, torch.tensor([4])).flatten().tolist() == [105, 107, 7, 5]


def test_a_glyph_is_pooled_to_four_cells_that_a_grouped_convolution_reads():
    convolution, pooling, _, grouped, *_ = GlyphReader(1, 2, 8).layers
    cells = pooling(convolution(torch.ones(1, 1, GLYPH_SIDE, GLYPH_SIDE)))
    assert cells.shape == (1, 64, 2, 2)
    changed = cells.clone()
    changed[:, 0] += 1
    assert (grouped(changed) != grouped(cells)).flatten().tolist() == [True] * 8 + [False] * 56


@torch.no_grad()
def test_a_template_has_its_own_weight_at_each_offset_of_the_window():
    whole = Architecture(features={}, encoder={"kind": "templates", "window": 3, "width": 1})
    encoder = TemplateEncoder(whole.encoder, whole, Featuriser({"characters": {"者": 1}})).eval()
    encoder.embeddings.characters[1] = torch.tensor([1 * 9, 2 * 4, 3, 4, 5, 6 * 4, 7 * 9])
    ids = torch.tensor([0, 0, 0, 0, 1, 0, 0, 0, 0])[:, None, None]
    assert encoder(ids, torch.tensor([9])).flatten().round().tolist() == [0, 7, 6, 5, 4, 3, 2, 1, 0]

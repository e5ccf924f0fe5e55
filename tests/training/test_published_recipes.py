import sys
from itertools import product

import pytest
import torch

from medner.entities import Origin
from medner.errors import UsageError
from medner.extractor import Extractor, shared_extractor
from medner.model.gpu.backend import GpuBackend
from medner.model.network import Network
from medner.model.saved import GATES_GRAPH, SavedModel
from medner.model.tagger import Tagger
from medner.model.tags import TagScheme
from medner.settings import Settings
from medner.training import shapes, trainer
from medner.training.dataset import Prepared
from medner.training.examples import Corpus, Example, Label
from medner.training.material import Material
from medner.training.recipe import load_recipe
from medner.training.vocabularies import learn_features
from tests.helpers import parse_marked
from tests.training.toy import DEVICES

RECIPES = ["ontology-rnn", "cascade", "case-lstm", "flat-glyph", "classics-crf"]
FRAMES = ["其人{%s|证}，宜{%s|方}。", "{%s|证}者，{%s|方}主之。"]
MARKED = [
    frame % pair
    for frame in FRAMES
    for pair in product(["恶寒", "渴", "小便不利", "头痛"], ["桂枝汤", "五苓散", "小柴胡汤"])
]
CORPUS = Corpus.of(
    "tiny", [Example(text, [Label(*x) for x in marks]) for text, marks in map(parse_marked, MARKED)]
)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("bert")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(CORPUS.texts)))]
    transformers.BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return {"model.encoder.pretrained": str(folder), "model.encoder.layers": 1}


@pytest.fixture
def recipe(request):
    def load(name, **settings):
        if name == "cascade":
            settings |= request.getfixturevalue("bert")
        return load_recipe(name, settings)

    return load


def prepare(texts):
    return shared_extractor(Settings()).prepare(texts)


def mentions(tagger, texts):
    batch = prepare(texts)
    found = tagger(batch, batch.sentences)
    return list(zip(found.spans.start, found.spans.end, found.type, strict=True))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_learns_and_is_the_same_after_saving(name, device, recipe, tmp_path, monkeypatch):
    if name == "flat-glyph":
        try:
            shapes.draw_glyphs("一", None)
        except UsageError as error:
            pytest.skip(str(error))
    networks, save = [], trainer.save_model
    monkeypatch.setattr(
        trainer, "save_model", lambda n, *rest, **more: (networks.append(n), save(n, *rest, **more))
    )
    settings = {"training.epochs": 30, "training.patience": 30, "training.rate": 0.01}
    job = trainer.Training(
        recipe=recipe(name, **settings), corpora=[CORPUS], dev=[CORPUS], device=device
    )
    assert trainer.train(job, tmp_path).f1 == 100

    for module in ("PIL.ImageFont", "pywubi"):  # a saved model needs neither
        monkeypatch.setitem(sys.modules, module, None)
    loaded, [network] = Tagger.load(SavedModel(tmp_path), device), networks
    # On a CPU, this also holds the path for GPUs against the host's.
    before = Tagger(network.scheme, loaded.window, GpuBackend(network, device), loaded.calibration)
    assert sorted(mentions(loaded, CORPUS.texts)) == sorted(mentions(before, CORPUS.texts))

    entities = Extractor(Settings(model=tmp_path, device=device))(["", "渴", CORPUS.texts[0]])
    assert entities["entities"]["mention"].to_pylist()[-2:] == ["恶寒", "桂枝汤"]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in RECIPES),
        ("case-lstm", {"model.encoder.cell": "rnn", "model.encoder.two_way": False}),
        ("flat-glyph", {"model.encoder.layers": 3, "model.features.glyphs.grid": 12}),
        # The parts combine freely.
        ("classics-crf", {"model.decoder.kind": "cascade", "model.features.wubi": {}}),
        ("flat-glyph", {"model.encoder": {"kind": "rnn", "cell": "gru"}}),
    ],
)
def test_padding_is_ignored_and_half_precision_works(name, settings, recipe, monkeypatch):
    architecture = recipe(name, **settings).model
    part = Prepared.of(CORPUS, prepare)
    material = Material([part], shared_extractor(Settings()).ontology, None, 0)
    torch.manual_seed(0)
    features = learn_features(architecture, material)
    network = Network(architecture, features, TagScheme((("证", "方"),))).eval()
    with torch.no_grad():
        network.encoder.embeddings.table.weight.normal_(std=0.3)

    ids = torch.from_numpy(features(part.batch))[:40]
    together, lengths = torch.stack([ids, ids], 1), torch.tensor([40, 8])  # cut inside 桂枝汤
    scores = network(together, lengths)
    alone = network(ids[:8, None], lengths[1:])
    torch.testing.assert_close(scores[:8, 1:], alone, atol=1e-4, rtol=1e-4)

    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # few processors have its bf16
    with torch.autocast("cpu", torch.bfloat16):
        halved = network(together, lengths)
    torch.testing.assert_close(halved[:8], scores[:8], atol=0.1, rtol=0.1)


def test_any_model_can_carry_the_name_rules(tmp_path):
    untrained = load_recipe("small", {"training.epochs": 0, "name_rules": [1]})
    trainer.train(trainer.Training(recipe=untrained, corpora=[CORPUS], dev=[CORPUS]), tmp_path)
    assert (tmp_path / GATES_GRAPH).exists()
    tagger, batch = Tagger.load(SavedModel(tmp_path), "cpu"), prepare(["其人头痛。"])
    found = tagger.name_rules(batch, batch.sentences, batch.entities)
    assert batch.text.terms(found.spans[found.origin == Origin.RULE]).to_pylist() == ["头痛"]

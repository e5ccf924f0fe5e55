"""The one trainer: from a recipe and corpora to a model folder."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import nn

from medner.errors import UsageError
from medner.extractor import Extractor
from medner.model.network import Network
from medner.model.saved import SavedModel
from medner.model.tagger import Tagger
from medner.model.tags import TagScheme
from medner.settings import Device, Settings
from medner.training.batching import Prepare
from medner.training.dataset import Dataset, Prepared
from medner.training.examples import Corpus, Example
from medner.training.labelling import teach
from medner.training.layers import choose_layers, extend_layers, in_names_of
from medner.training.loop import Loop
from medner.training.machine import threads_for, working_device
from medner.training.material import Material
from medner.training.objectives import GuessingCharacters, Labelling
from medner.training.priming import prime
from medner.training.recipe import Recipe
from medner.training.resources import learn_name_rules
from medner.training.saving import save_model
from medner.training.validation import Validation
from medner.training.vocabularies import grow_features, learn_features
from medner.training.warm_start import continued, transplanted

_log = logging.getLogger(__name__)

_DEV_SHARE = 0.1
_CHECKPOINTS = "checkpoints"


@dataclass(frozen=True, kw_only=True)
class Training:
    recipe: Recipe
    corpora: Sequence[Corpus]
    dev: Sequence[Corpus] = ()
    """If none is given, a tenth of each fully labelled corpus is held out."""
    unlabelled: Sequence[str] = ()
    """The teachers label these texts. Without teachers, the encoder is pretrained on them."""
    teachers: Sequence[Path] = ()
    start: Path | None = None
    """A model to go on from. Its architecture and vocabularies stand in for the recipe's."""
    donor: Path | None = None
    """A small model whose weights start the recipe's network, as far as they fit in it."""
    vectors: Path | None = None
    """The output of `medner embed`. Without it, vectors are learned from the texts above."""
    ontology: tuple[Path, ...] = ()
    device: Device = "auto"
    seed: int = 0


def train(job: Training, out: Path) -> float:
    """Train, save to `out`, and give the dev F1. The same call resumes a run that was killed."""
    start = SavedModel(job.start) if job.start else None
    encoder = start.architecture["encoder"]["kind"] if start else job.recipe.model.encoder.kind
    with threads_for(encoder):
        return _train(replace(job, device=working_device(job.device)), start, out)


def _train(job: Training, start: SavedModel | None, out: Path) -> float:
    device = job.device
    teachers = [Tagger.load(SavedModel(folder), device) for folder in job.teachers]
    extractor = Extractor(Settings(ontology=job.ontology))
    prepare = extractor.prepare
    corpora, dev = (job.corpora, job.dev) if job.dev else _hold_out(job.corpora)
    checkpoints = _claim(out, job)

    parts = [Prepared.of(corpus, prepare) for corpus in corpora]
    scheme = _scheme(job.recipe, parts, start)
    if foreign := [corpus.name for corpus in dev if corpus.types.isdisjoint(scheme.types)]:
        raise UsageError(
            f"{foreign[0]} has none of the training labels. Rename its own with --map."
        )
    parts += [
        Prepared.of(c, prepare) for c in _taught(job, corpora, scheme, start, teachers, prepare)
    ]
    raw = Corpus.of("unlabelled text", (Example(text, ()) for text in job.unlabelled))
    raw_parts = [Prepared.of(raw, prepare)] if raw.examples and not teachers else []

    material = Material(parts + raw_parts, extractor.ontology, job.vectors, job.seed)
    torch.manual_seed(job.seed)
    if start:
        network = continued(start, scheme)
        pretrained = list(network.encoder.parameters())
    elif job.donor:
        donor = Network.load(SavedModel(job.donor))
        features = grow_features(donor.features, job.recipe.model, material)
        network = transplanted(donor, Network(job.recipe.model, features, scheme))
        pretrained = [network.encoder.embeddings.table.weight]
    else:
        features = learn_features(job.recipe.model, material)
        network = Network(job.recipe.model, features, scheme)
        pretrained = network.encoder.load_pretrained(features)
        prime(network, material)
    network.to(device)

    def loop(objective: nn.Module, phase: str) -> Loop:
        _log.info("%s on %s", phase, device)
        schedule, checkpoint = getattr(job.recipe, phase), checkpoints / f"{phase}.safetensors"
        module = objective.to(device)
        return Loop(module, schedule, pretrained=pretrained, checkpoint=checkpoint, seed=job.seed)

    if raw_parts:
        data = Dataset(parts + raw_parts, network, device)
        loop(GuessingCharacters(network), "pretraining").run(data)
    validation = Validation(network, [Prepared.of(corpus, prepare) for corpus in dev], device)
    loop(Labelling(network), "training").run(Dataset(parts, network, device), validation.f1)

    f1 = validation.f1()
    card = _card([part.corpus for part in parts], scheme, f1, job)
    rules = learn_name_rules(job.recipe.name_rules, material) if job.recipe.name_rules else None
    save_model(network, out, calibration=validation.calibration(), card=card, name_rules=rules)
    shutil.rmtree(checkpoints.parent)
    return f1


def _hold_out(corpora: Sequence[Corpus]) -> tuple[list[Corpus], list[Corpus]]:
    # Partial labels can't tell precision, but they are a better guide than none.
    only_partial = all(corpus.partial for corpus in corpora)
    rest, dev = [], []
    for corpus in corpora:
        if len(set(corpus.texts)) > 1 and (only_partial or not corpus.partial):
            corpus, held = corpus.split(_DEV_SHARE)
            dev.append(held)
        rest.append(corpus)
    if not dev:
        raise UsageError("One distinct text is too few to hold some out. Add more, or --dev.")
    return rest, dev


def _claim(out: Path, job: Training) -> Path:
    """The folder for this job's checkpoints. Those of any other job are never resumed."""
    if out.exists() and not (out.is_dir() and {p.name for p in out.iterdir()} <= {_CHECKPOINTS}):
        raise UsageError(f"{out} already exists. Give a new or empty folder as --out.")
    digest = hashlib.sha256(repr(replace(job, corpora=(), dev=(), device="auto")).encode())
    for corpus in (*job.corpora, *job.dev):
        digest.update(repr((corpus.examples, corpus.partial)).encode())
    folder = out / _CHECKPOINTS / digest.hexdigest()[:16]
    try:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}.") from error
    return folder


def _scheme(recipe: Recipe, parts: Sequence[Prepared], start: SavedModel | None) -> TagScheme:
    labelled = {name for part in parts for name in part.corpus.types}
    if not labelled:
        raise UsageError("The training files hold no labels.")
    scheme = TagScheme(recipe.layers) if recipe.layers else choose_layers(parts)
    if missing := sorted(labelled - set(scheme.types)):
        raise UsageError(f"The recipe's layers lack these labels: {', '.join(missing)}.")
    return extend_layers(start.scheme, scheme) if start else scheme


def _taught(
    job: Training,
    corpora: Sequence[Corpus],
    scheme: TagScheme,
    start: SavedModel | None,
    teachers: Sequence[Tagger],
    prepare: Prepare,
) -> list[Corpus]:
    """Corpora that models label."""
    taught = []
    if teachers:
        teachers = [replace(t, scheme=in_names_of(t.scheme, scheme)) for t in teachers]
        types = set(scheme.types).intersection(*(teacher.scheme.types for teacher in teachers))
        if not job.unlabelled:
            raise UsageError("--teacher needs some --unlabelled text to label.")
        if not types:
            raise UsageError(
                f"The teachers find none of the labels {', '.join(scheme.types)}. Use --map to "
                f"rename these to their types: {', '.join(teachers[0].scheme.types)}."
            )
        _log.info("labelling %d texts", len(job.unlabelled))
        taught.append(teach(job.unlabelled, teachers, types, prepare))
    if start and (kept := set(scheme.types).difference(*(corpus.types for corpus in corpora))):
        # The model would forget the types that the user doesn't label, so it supplies them itself.
        texts = [text for corpus in corpora for text in corpus.texts]
        taught.append(teach(texts, [Tagger.load(start, job.device)], kept, prepare))
    return taught


def _card(corpora: Sequence[Corpus], scheme: TagScheme, f1: float, job: Training) -> str:
    rows = (
        f"| {Path(c.name).name} | {len(c.examples):,} | {sum(map(len, c.texts)):,} |"
        for c in corpora
    )
    lines = [
        "# A medner model",
        f"\nTypes: {', '.join(scheme.types)}. Strict F1 on its dev data, without rules: {f1:.1f}.",
        "\n| Trained on | Texts | Characters |\n|---|---|---|",
        *rows,
        "\nIts vocabularies come from these texts. Share it only as you would share them.\n",
    ]
    if sources := [folder.name for folder in filter(None, (job.start, job.donor, *job.teachers))]:
        lines.append(
            f"It also learned from these models, whose terms apply: {', '.join(sources)}.\n"
        )
    return "\n".join(lines)

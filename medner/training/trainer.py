"""The one trainer: from a recipe and corpora to a model folder."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from medner.errors import UsageError
from medner.extractor import Extractor
from medner.model.network import Network
from medner.model.saved import REPLAY, SavedModel
from medner.model.tagger import Tagger
from medner.model.tags import TagScheme
from medner.settings import Device, Settings
from medner.training.batching import Prepare
from medner.training.dataset import Dataset, Prepared
from medner.training.examples import Corpus
from medner.training.labelling import teach
from medner.training.layers import choose_layers, extend_layers, in_names_of
from medner.training.loop import Loop
from medner.training.machine import threads_for, working_device
from medner.training.material import Material
from medner.training.objectives import GuessingCharacters, Labelling
from medner.training.priming import prime
from medner.training.recipe import Recipe
from medner.training.replay import Change, Replay, own_texts
from medner.training.resources import learn_name_rules
from medner.training.saving import save_model
from medner.training.validation import Validation
from medner.training.vocabularies import grow_features, learn_features
from medner.training.warm_start import continued, transplanted

_log = logging.getLogger(__name__)

_DEV_SHARE = 0.1
_FEW_MENTIONS = 500
_CHECKPOINTS = "checkpoints"


@dataclass(frozen=True, kw_only=True)
class Training:
    recipe: Recipe
    corpora: Sequence[Corpus]
    dev: Sequence[Corpus] = ()
    """If none is given, a tenth of each fully labelled corpus is held out."""
    unlabelled: Sequence[str] = ()
    """The teachers label these texts. Else `start` does, or the encoder is pretrained on them."""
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


class Outcome(NamedTuple):
    f1: float
    """Strict, without the rules."""
    is_held_out: bool
    """Otherwise the texts were too few to spare any, and `f1` is on those that were learned."""
    change: Change | None

    def __str__(self) -> str:
        texts = (
            "dev data" if self.is_held_out else "its own few texts, which says nothing of others,"
        )
        return f"Its strict F1 on {texts} is {self.f1:.1f}. {self.change or ''}".strip()


def train(job: Training, out: Path) -> Outcome:
    """Train, and save to `out`. The same call resumes a run that was killed."""
    start = SavedModel(job.start) if job.start else None
    encoder = start.architecture["encoder"]["kind"] if start else job.recipe.model.encoder.kind
    with threads_for(encoder):
        return _train(replace(job, device=working_device(job.device)), start, out)


def _train(job: Training, start: SavedModel | None, out: Path) -> Outcome:
    device = job.device
    teachers = [Tagger.load(SavedModel(folder), device) for folder in job.teachers]
    extractor = Extractor(Settings(ontology=job.ontology))
    prepare = extractor.prepare
    corpora, dev = _split(job)
    checkpoints = _claim(out, job)

    parts = [Prepared.of(corpus, prepare) for corpus in corpora]
    scheme = _scheme(job.recipe, parts, start, dev)
    base = _renamed(Tagger.load(start, device), scheme) if start else None
    taught = _taught(job, corpora, scheme, base, teachers, prepare)
    parts += [Prepared.of(corpus, prepare) for corpus in taught]
    spare = () if teachers else job.unlabelled
    raw = Corpus.unlabelled("unlabelled text", spare)
    raw_parts = [Prepared.of(raw, prepare)] if spare and not start else []
    material = Material(parts + raw_parts, extractor.ontology, job.vectors, job.seed)
    network, pretrained = _network(job, start, scheme, material)

    def loop(objective: nn.Module, phase: str) -> Loop:
        _log.info("%s on %s", phase, device)
        schedule, checkpoint = getattr(job.recipe, phase), checkpoints / f"{phase}.safetensors"
        module = objective.to(device)
        return Loop(module, schedule, pretrained=pretrained, checkpoint=checkpoint, seed=job.seed)

    if raw_parts:
        data = Dataset(parts + raw_parts, network, device)
        loop(GuessingCharacters(network), "pretraining").run(data)
    replay, share = None, 1.0
    if start and base:
        replay = Replay.of(base, [*spare, *own_texts(start)], corpora, prepare)
        share = job.recipe.training.replay * replay.share_beside(corpora)
        parts.append(Prepared.of(replay.learned, prepare))
    validation = Validation(network, [Prepared.of(c, prepare) for c in dev or corpora], device)
    data = Dataset(parts, network, device, share_of_last=share)
    loop(Labelling(network), "training").run(data, validation.f1 if dev else None)

    calibration = validation.calibration() if dev or not start else start.calibration
    change = (
        replay.change(replace(validation.tagger, calibration=calibration), prepare)
        if replay
        else None
    )
    outcome = Outcome(validation.f1(), bool(dev), change)
    card = _card([part.corpus for part in parts], scheme, outcome, job)
    rules = learn_name_rules(job.recipe.name_rules, material) if job.recipe.name_rules else None
    if start and (start.folder / REPLAY).exists():
        shutil.copyfile(start.folder / REPLAY, out / REPLAY)
    save_model(network, out, calibration=calibration, card=card, name_rules=rules)
    shutil.rmtree(checkpoints.parent)
    return outcome


def _network(
    job: Training, start: SavedModel | None, scheme: TagScheme, material: Material
) -> tuple[Network, list[nn.Parameter]]:
    """The network before training, and those of its weights that have learned something."""
    torch.manual_seed(job.seed)
    architecture = job.recipe.model
    if start:
        network = continued(start, scheme)
        # The scores of a new type start from nothing, and need the full rate.
        learned = network if scheme.shape == start.scheme.shape else network.encoder
        return network, list(learned.parameters())
    if job.donor:
        donor = Network.load(SavedModel(job.donor))
        features = grow_features(donor.features, architecture, material)
        network = transplanted(donor, Network(architecture, features, scheme))
        return network, [*network.encoder.embeddings.table.parameters()]
    network = Network(architecture, learn_features(architecture, material), scheme)
    pretrained = network.encoder.load_pretrained(network.features)
    prime(network, material)
    return network, pretrained


def _split(job: Training) -> tuple[Sequence[Corpus], Sequence[Corpus]]:
    """What to learn, and what to score. A few corrections to a model are all learned."""
    is_few = sum(len(e.labels) for c in job.corpora for e in c.examples) < _FEW_MENTIONS
    return (job.corpora, job.dev) if job.dev or (job.start and is_few) else _hold_out(job.corpora)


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


def _scheme(
    recipe: Recipe, parts: Sequence[Prepared], start: SavedModel | None, dev: Sequence[Corpus]
) -> TagScheme:
    labelled = {name for part in parts for name in part.corpus.types}
    if not labelled:
        raise UsageError("The training files hold no labels.")
    scheme = TagScheme(recipe.layers) if recipe.layers else choose_layers(parts)
    if missing := sorted(labelled - set(scheme.types)):
        raise UsageError(f"The recipe's layers lack these labels: {', '.join(missing)}.")
    scheme = extend_layers(start.scheme, scheme) if start else scheme
    if foreign := [corpus.name for corpus in dev if corpus.types.isdisjoint(scheme.types)]:
        raise UsageError(
            f"{foreign[0]} has none of the training labels. Rename its own with --map."
        )
    return scheme


def _renamed(tagger: Tagger, scheme: TagScheme) -> Tagger:
    return replace(tagger, scheme=in_names_of(tagger.scheme, scheme))


def _taught(
    job: Training,
    corpora: Sequence[Corpus],
    scheme: TagScheme,
    base: Tagger | None,
    teachers: Sequence[Tagger],
    prepare: Prepare,
) -> list[Corpus]:
    """Corpora that models label."""
    taught = []
    if teachers:
        teachers = [_renamed(teacher, scheme) for teacher in teachers]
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
    if base and (kept := set(scheme.types).difference(*(corpus.types for corpus in corpora))):
        # The model would forget the types that the user doesn't label, so it supplies them itself.
        texts = [text for corpus in corpora for text in corpus.texts]
        taught.append(teach(texts, [base], kept, prepare))
    return taught


def _card(corpora: Sequence[Corpus], scheme: TagScheme, outcome: Outcome, job: Training) -> str:
    rows = (
        f"| {Path(c.name).name} | {len(c.examples):,} | {sum(map(len, c.texts)):,} |"
        for c in corpora
    )
    lines = [
        "# A medner model",
        f"\nTypes: {', '.join(scheme.types)}. {outcome}",
        "\n| Trained on | Texts | Characters |\n|---|---|---|",
        *rows,
        "\nIts vocabularies come from these texts. Share it only as you would share them.\n",
    ]
    if sources := [folder.name for folder in filter(None, (job.start, job.donor, *job.teachers))]:
        lines.append(
            f"It also learned from these models, whose terms apply: {', '.join(sources)}.\n"
        )
    return "\n".join(lines)

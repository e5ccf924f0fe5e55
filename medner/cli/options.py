"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from medner.errors import UsageError
from medner.settings import Device, Profile, Settings, model_settings

if TYPE_CHECKING:
    from medner.training.examples import Corpus


def add_model_options(parser: ArgumentParser) -> None:
    _add_repeatable(parser, "--model", "a model of your own", metavar="[emr=|tcm=]DIR", kind=str)
    parser.add_argument("--profile", choices=get_args(Profile), default=Settings.profile)
    parser.add_argument("--rules", type=Path, metavar="FILE", help="extends the rule pack")
    _add_repeatable(parser, "--corrections", "terms to drop, retype, relink or unlink")
    add_ontology_and_device(parser)
    add_codes(parser)


def add_codes(parser: ArgumentParser) -> None:
    _add_repeatable(parser, "--codes", "a code table that only links")


def add_ontology_and_device(parser: ArgumentParser) -> None:
    _add_repeatable(parser, "--ontology", "concepts to use beside the starter ontology")
    parser.add_argument("--device", choices=get_args(Device), default=Settings.device)


def _add_repeatable(
    parser: ArgumentParser, flag: str, meaning: str, *, metavar: str = "FILE", kind: type = Path
) -> None:
    help = f"{meaning}; may be repeated"
    parser.add_argument(flag, type=kind, action="append", default=[], metavar=metavar, help=help)


def settings_from(options: Namespace) -> Settings:
    return Settings(
        profile=options.profile,
        **model_settings(options.model),
        ontology=tuple(options.ontology),
        codes=tuple(options.codes),
        rules=options.rules,
        corrections=tuple(options.corrections),
        device=options.device,
    )


def add_label_map(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--map",
        type=pair,
        action="append",
        default=[],
        metavar="LABEL=TYPE",
        help="rename a label, or with nothing after = leave it out; may be repeated",
    )


def read_mapped(options: Namespace, *groups: list[Path]) -> list[list["Corpus"]]:
    """Each group of labelled files, with --map applied."""
    from medner.training.corpora.reading import read_corpus

    names, corpora = dict(options.map), [[*map(read_corpus, paths)] for paths in groups]
    found = {label for group in corpora for corpus in group for label in corpus.types}
    if unknown := sorted(names.keys() - found):
        raise UsageError(f"--map {unknown[0]}: the files' labels are {', '.join(sorted(found))}.")
    return [[corpus.renamed(names) for corpus in group] for group in corpora]


def pair(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not name or not equals:
        raise ArgumentTypeError(f"{argument} is not of the form NAME=VALUE")
    return name, value

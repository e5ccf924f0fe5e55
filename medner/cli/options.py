"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import get_args

from medner.settings import Device, Profile, Settings


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="DIR", help="a model of your own")
    parser.add_argument("--profile", choices=get_args(Profile), default=Settings.profile)
    parser.add_argument("--rules", type=Path, metavar="FILE", help="extends the rule pack")
    add_ontology_and_device(parser)


def add_ontology_and_device(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ontology",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="concepts to use beside the starter ontology; may be repeated",
    )
    parser.add_argument("--device", choices=get_args(Device), default=Settings.device)


def settings_from(options: Namespace) -> Settings:
    return Settings(
        profile=options.profile,
        model=options.model,
        ontology=tuple(options.ontology),
        rules=options.rules,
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


def pair(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not name or not equals:
        raise ArgumentTypeError(f"{argument} is not of the form NAME=VALUE")
    return name, value

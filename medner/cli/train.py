"""Train a model from a recipe. After a kill, the same command resumes."""

import tomllib
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from medner.cli.options import add_label_map, add_ontology_and_device, pair, read_mapped


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    _add_options(parser)
    options = parser.parse_args(arguments)

    from medner.model.saved import find_model
    from medner.sources.texts import read_texts
    from medner.training.recipe import load_recipe

    recipe = load_recipe(options.recipe, dict(options.set))
    corpora, partial, dev = read_mapped(options, options.train, options.partial, options.dev)
    if not corpora and not partial:
        parser.error("give labelled texts with --train")

    from medner.training.trainer import Training, train

    job = Training(
        recipe=recipe,
        corpora=corpora + [replace(corpus, partial=True) for corpus in partial],
        dev=dev,
        unlabelled=list(read_texts(options.unlabelled)),
        teachers=[find_model(name) for name in options.teacher],
        start=find_model(options.start) if options.start else None,
        vectors=options.vectors,
        ontology=tuple(options.ontology),
        device=options.device,
        seed=options.seed,
    )
    print(f"Saved {options.out}. {train(job, options.out)}")
    return 0


def _add_options(parser: ArgumentParser) -> None:
    def several(name: str, metavar: str, summary: str, kind: type = Path) -> None:
        parser.add_argument(
            name, type=kind, nargs="+", action="extend", default=[], metavar=metavar, help=summary
        )

    parser.add_argument("recipe", metavar="RECIPE", help="a name such as small, or a .toml file")
    several("--train", "FILE", "labelled texts")
    several("--partial", "FILE", "texts in which only some mentions are labelled")
    several("--dev", "FILE", "texts to stop early on (default: a tenth of --train)")
    several(
        "--unlabelled",
        "INPUT",
        "text for --teacher or --from to label, or else to pretrain on",
        str,
    )
    several("--teacher", "DIR", "models that label the unlabelled text")
    parser.add_argument("--vectors", type=Path, metavar="DIR", help="the output of medner embed")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL_DIR")
    parser.add_argument("--from", dest="start", metavar="MODEL", help="emr, tcm or a model folder")
    parser.add_argument(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="replace a key of the recipe, as in training.epochs=10; may be repeated",
    )
    parser.add_argument("--seed", type=int, default=0)
    add_label_map(parser)
    add_ontology_and_device(parser)


def setting(argument: str) -> tuple[str, Any]:
    key, value = pair(argument)
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value

"""Score a model against labelled texts, with the rules on, as `medner run` would use it."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from medner.cli.options import add_label_map, add_model_options, read_mapped, settings_from

if TYPE_CHECKING:
    from medner.training.scores import Comparison


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    parser.add_argument("gold", type=Path, nargs="+", metavar="GOLD")
    parser.add_argument("--errors", action="store_true", help="list missed and extra mentions too")
    add_label_map(parser)
    add_model_options(parser)
    options = parser.parse_args(arguments)

    from medner.extractor import Extractor
    from medner.training.evaluation import compare

    extractor = Extractor(settings_from(options))
    for corpus in read_mapped(options, options.gold)[0]:
        comparison = compare(corpus, extractor)
        print(f"{corpus.name}: {len(corpus.examples):,} texts")
        _print_scores(comparison, sorted(corpus.types))
        if options.errors:
            _print_errors(comparison)
    return 0


def _print_scores(comparison: "Comparison", types: Sequence[str]) -> None:
    print(f"{'':7}{'strict':^21}{'overlapping':^21}")
    print(f"{'gold':>7}" + f"{'P':>7}{'R':>7}{'F1':>7}" * 2 + "  type")
    for name, part in [*((name, comparison.only(name)) for name in types), ("all", comparison)]:
        rates = "".join(f"{rate:7.1f}" for rate in (*part.score(), *part.score(strict=False)))
        print(f"{part.support:7}{rates}  {name}")
    low, high = comparison.interval()
    print(f"Strict F1 {comparison.score().f1:.2f}, 95% interval {low:.1f} to {high:.1f}\n")


def _print_errors(comparison: "Comparison") -> None:
    for index, kind, (start, end, name) in comparison.errors():
        mention = json.dumps(comparison.gold[index].text[start:end], ensure_ascii=False)
        print(f"text {index + 1}\t{kind}\t{start}\t{end}\t{name}\t{mention}")

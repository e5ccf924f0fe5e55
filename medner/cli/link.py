"""Link a list of terms to concepts."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from medner.cli.startup import import_array_libraries
from medner.errors import UsageError


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    parser.add_argument("terms", type=Path, metavar="TERMS.txt", help="one term a line")
    parser.add_argument(
        "--ontology",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="link to this table, not to the starter ontology; may be repeated",
    )
    parser.add_argument("--type", default="term", help="the terms' type, such as disease or drug")
    parser.add_argument(
        "--profile", choices=("emr", "tcm"), default="emr", help="tcm for terms from the classics"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    options = parser.parse_args(arguments)

    import_array_libraries()
    from medner.ontology.catalog import load_ontology
    from medner.ontology.linker import Linker

    terms = _read_terms(options.terms)
    linker = Linker(load_ontology(options.ontology), added_only=bool(options.ontology))
    for link in linker.link_terms(terms, type=options.type, in_tcm=options.profile == "tcm"):
        if options.json:
            print(json.dumps(link, ensure_ascii=False))
        else:
            print(*("" if v is None else v for k, v in link.items() if k != "candidates"), sep="\t")
    return 0


def _read_terms(path: Path) -> list[str]:
    from medner.sources.decoding import decode
    from medner.sources.records import UnreadableError

    try:
        lines = decode(path.read_bytes()).splitlines()
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from None
    except UnreadableError as error:
        raise UsageError(f"Can't read {path}: {error} Save it as text, one term a line.") from None
    return [term for line in lines if (term := line.strip())]

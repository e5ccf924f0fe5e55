"""Erase a patient or a document from an output. Later runs leave them out."""

import argparse
from pathlib import Path

from medner.cli.startup import import_beam


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.usage = "%(prog)s DIR (--patient ID | --doc ID)... [-- BEAM_OPTIONS...]"
    parser.add_argument("folder", metavar="DIR", help="the --out folder or URL of `medner run`")
    for flag, column in {"--patient": "patient_id", "--doc": "doc_id"}.items():
        meaning = f"a {column} of the documents table; repeatable"
        parser.add_argument(flag, metavar="ID", action="append", default=[], help=meaning)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:end])
    if not (options.patient or options.doc):
        parser.error("name a --patient or a --doc")

    import_beam(is_local="://" not in options.folder)
    from medner.incremental.forget import forget
    from medner.stages.bucket import open_folder
    from medner.stages.failures import safe_errors
    from medner.stages.filesystems import BeamStorage
    from medner.tables.folder import readers_of
    from medner.tables.manifest import GENERATIONS

    storage, readers = BeamStorage(arguments[end + 1 :]), readers_of(Path(options.folder))
    with safe_errors("Forgetting"):
        folder = open_folder(storage, options.folder, readable_by=readers)
        manifest = forget(folder, patients=options.patient, docs=options.doc)
    erased, left = manifest.counts.forgotten, manifest.rows["documents"]
    print(f"{erased:,} documents erased; {options.folder} holds {left:,}.")
    print("Later runs leave them out. The sources, and earlier exports and reports, are as before.")
    if len(list(Path(folder.root, GENERATIONS).glob("*"))) > 1:
        print("A program is still reading the earlier tables. When it has ended, run this again.")
        return 1
    return 0

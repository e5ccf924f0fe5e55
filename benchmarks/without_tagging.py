"""The `medner` command with a pipeline that only copies the documents, to time all else."""

import sys

from medner.cli.main import main
from medner.stages import Run, extraction
from medner.tables.parts import PartWriter


def only_documents(run: Run) -> None:
    for shard in run.shards:
        writer, batches = PartWriter(run.tables), run.work.read_shard(shard)
        for documents, _ in batches:
            writer.add({"documents": documents})
        run.work.finish(writer, b"".join(tasks.tobytes() for _, tasks in batches), [])


if __name__ == "__main__":
    extraction.extract = only_documents
    sys.exit(main())

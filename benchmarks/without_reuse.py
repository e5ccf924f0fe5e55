"""The medner command, with the linker forgetting terms after one batch.

Nothing else in a run on notes is remembered, so repeating a benchmark's text then gains nothing.
"""

import sys

from medner.cli.main import main
from medner.ontology import linker

if __name__ == "__main__":
    linker.CACHED_TERMS = 0
    sys.exit(main())

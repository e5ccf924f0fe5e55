"""`python -m medner`."""

import sys

from medner.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

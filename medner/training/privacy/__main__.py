"""Train the identifier tagger again: python -m medner.training.privacy DATA"""

import argparse
from pathlib import Path

from medner.privacy.tagger import WEIGHTS
from medner.training.bundled.labels import invented_notes
from medner.training.privacy.material import Material
from medner.training.privacy.perceptron import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="by default, the bundled file")
    options = parser.parse_args()
    notes = invented_notes("train") + invented_notes("identifier_practice")
    train(Material(options.data, notes)).save(options.out)


if __name__ == "__main__":
    main()

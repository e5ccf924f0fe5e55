"""Jiayan's HMM tokenizer, which finds words with a character language model and no dictionary."""

import re
from itertools import accumulate
from pathlib import Path

from medner.arrays import Codes, Mask
from medner.codes import to_string
from medner.errors import UsageError
from medner.spans import Spans

# The tokenizer drops white space, and its time is quadratic. So it only sees short runs of Han.
_HAN_RUN = re.compile("[㐀-鿿]{1,200}")


class HmmSegmenter:
    def __init__(self, language_model: Path) -> None:
        try:
            import kenlm
            from jiayan import CharHMMTokenizer
        except ImportError as error:
            raise UsageError(
                "Jiayan's HMM tokenizer needs kenlm. In medner's folder: pip install '.[kenlm]'"
            ) from error
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        try:
            self._tokenizer = CharHMMTokenizer(kenlm.Model(str(language_model), config))
        except OSError:
            # kenlm's own message quotes the file.
            raise UsageError(
                f"{language_model} is missing, or is no ARPA language model. "
                "Train one: medner embed BOOKS --out DIR --language-model"
            ) from None

    def mark_starts(self, codes: Codes, passages: Spans, starts: Mask) -> None:
        """Set `starts` at the first character of each word in `passages`."""
        string = to_string(codes)
        for start, end in zip(passages.start.tolist(), passages.end.tolist(), strict=True):
            starts[start:end] = True
            for run in _HAN_RUN.finditer(string, start, end):
                lengths = map(len, self._tokenizer.tokenize(run[0]))
                starts[run.start() : run.end()] = False
                starts[list(accumulate(lengths, initial=run.start()))] = True

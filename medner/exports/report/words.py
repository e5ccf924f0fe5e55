"""The words of the report's interface, in English and in Chinese."""

from functools import cache

import numpy as np
from markupsafe import Markup

from medner.bundled import bundled_rows
from medner.codes import to_string
from medner.entity_types import bundled_types
from medner.folding import fold

_HAN = np.arange(0x3400, 0xA000, dtype=np.int32)


@cache
def interface_words() -> dict[str, tuple[str, str]]:
    """By the name that a word has in the tables or the scripts."""
    declared = bundled_types().entities.items()
    types = {name: (name.replace("_", " "), next(iter(d.labels), name)) for name, d in declared}
    return types | {
        name: (english, chinese) for name, english, chinese in bundled_rows("report/words.tsv")
    }


def both_languages(name: str) -> Markup:
    """The style sheet shows the one that the browser asks for."""
    english, chinese = interface_words().get(name, [name.replace("_", " ")] * 2)
    return Markup('<span class="en">{}</span><span class="zh">{}</span>').format(english, chinese)


def share(part: int, whole: int) -> str:
    """Only none is 0%, and only all is 100%."""
    percent = round(100 * part / whole) if whole else 0
    if part and not percent:
        return "<1%"
    return ">99%" if percent == 100 and part < whole else f"{percent}%"


def other_scripts() -> tuple[str, str]:
    """The characters that folding changes, and what each becomes, to search either script."""
    folded = fold([to_string(_HAN)]).codes[:-1]
    return to_string(_HAN[folded != _HAN]), to_string(folded[folded != _HAN])

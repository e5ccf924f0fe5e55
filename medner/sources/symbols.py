"""Signs that editors store as a letter in a font of pictures, and those written for forms."""

import re
from functools import cache

from medner.bundled import bundled_rows

TICKED, UNTICKED = "☑", "☐"
"""How a control of a form is written. An unanswered drop-down is an empty box."""

_PRIVATE_USE = 0xF000


def box(is_ticked: bool) -> str:
    return TICKED if is_ticked else UNTICKED


def in_font(text: str, font: str) -> str:
    """What a text shows in a font: in Symbol, m is μ."""
    signs = _fonts().get(font.strip("\"' ").lower())
    return text.translate(signs) if signs else text


def is_symbol_font(font: str) -> bool:
    return font.lower() in _fonts()


def raised(before: str, superscript: str) -> str:
    """A superscript as plain text has it, so that 10⁹ doesn't become 109."""
    is_power = before[-1:].isdigit() and re.fullmatch(r"-?\d+", superscript)
    return f"^{superscript}" if is_power else superscript


@cache
def _fonts() -> dict[str, dict[int, str]]:
    fonts: dict[str, dict[int, str]] = {}
    for font, first, signs in bundled_rows("sources/symbols.tsv"):
        # Word also stores each code shifted into the private use area.
        usual = {_PRIVATE_USE + code: chr(code) for code in range(0x20, 0x40) if font == "symbol"}
        table = fonts.setdefault(font, usual)
        for code, sign in enumerate(signs, int(first, 16)):
            table[code] = table[_PRIVATE_USE + code] = sign
    return fonts

"""How characters are written: their glyphs in a font, and their Wubi codes."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from types import ModuleType

import numpy as np

from medner.arrays import Floats
from medner.errors import UsageError
from medner.model.encoders.shapes import GLYPH_SIDE, WUBI_BASE, WUBI_KEYS
from medner.model.features import Vocabulary

_NOTO = "NotoSansCJK-Regular.ttc"
_SIMPLIFIED_FACE = 2
_GB2312_HAN = range(0xB0, 0xF8), range(0xA1, 0xFF)


def with_common_characters(seen: Iterable[str]) -> list[str]:
    """Also all of GB 2312, since a shape tells most about a character that training never met."""
    rows, cells = _GB2312_HAN
    common = (bytes([row, cell]).decode("gb2312", "ignore") for row in rows for cell in cells)
    return list(dict.fromkeys([*seen, *filter(str.isalpha, common)]))


def wubi_codes(characters: Iterable[str]) -> Vocabulary:
    wubi = _extra("pywubi").wubi
    # One call a character, since pywubi merges runs of those that it doesn't know.
    codes = ((character, "".join(wubi(character))) for character in characters)
    return {
        character: sum((ord(key) - 96) * WUBI_BASE**n for n, key in enumerate(code[:WUBI_KEYS]))
        for character, code in codes
        if code != character and code.isascii() and code.islower()
    }


def draw_glyphs(characters: Sequence[str], font_file: str | None) -> Floats:
    """By character, row and column: how much ink there is, from 0 to 1."""
    image, draw, fonts = (_extra(f"PIL.{name}") for name in ("Image", "ImageDraw", "ImageFont"))
    file, face = (font_file, 0) if font_file else (_NOTO, _SIMPLIFIED_FACE)
    try:
        font = fonts.truetype(file, GLYPH_SIDE, index=face)  # also looks in the system's folders
    except OSError as error:
        raise UsageError(
            f"Cannot open the font {file}. Install Noto Sans CJK (apt-get install fonts-noto-cjk), "
            "or give a font file as model.features.glyphs.font."
        ) from error
    bitmaps = np.zeros((len(characters), GLYPH_SIDE, GLYPH_SIDE), np.float32)
    for bitmap, character in zip(bitmaps, characters, strict=True):
        canvas = image.new("L", bitmap.shape)
        # An ideograph's square reaches from 0.88 above the baseline to 0.12 below it.
        draw.Draw(canvas).text((0, round(0.88 * GLYPH_SIDE)), character, 255, font, anchor="ls")
        bitmap[:] = np.asarray(canvas) / 255
    return bitmaps


def _extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(
            "Glyphs and Wubi codes need the shapes extra. In medner's folder: "
            "pip install '.[shapes]'"
        ) from error

"""Word lists as patterns, and numerals as numbers."""

import re
from collections.abc import Iterable

_DIGITS = {
    **dict(zip("一二三四五六七八九", range(1, 10), strict=True)),
    **dict(zip("壹贰叁肆伍陆柒捌玖", range(1, 10), strict=True)),
    "乙": 1,
    "两": 2,
}
_POWERS = {"十": 10, "拾": 10, "廿": 20, "卅": 30, "百": 100, "千": 1000}
NUMERALS = "".join([*_DIGITS, *_POWERS]).replace("两", "")


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of some words."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True))) or '(?!)'})"


def read_number(text: str) -> float | None:
    """The value of 十二, 半 or 1.5. A range such as 三五 or 10-15 has none."""
    if text == "半":
        return 0.5
    if text.isascii():
        return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else None
    if len(text) == 2 and text[0] in "一二三四五七" and text[1] == "七":
        return _DIGITS[text[0]] * 7  # Counting in sevens: 二七枚 is fourteen.
    total = digit = 0
    for character in text:
        if character in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[character], 0
        elif character in _DIGITS and not digit:
            digit = _DIGITS[character]
        else:
            return None
    return total + digit

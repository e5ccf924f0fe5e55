"""Tells readable Chinese from what a wrong encoding leaves."""

import re

HAN = re.compile("[\u3400-\u9fff]")
REPLACEMENT = "\ufffd"

_START = 200
_PUNCTUATION = re.compile("[，。：]")
_READ_AS_LATIN = re.compile("[\x80-\xff\u0152-\u02dc\u2013-\u2122]{4}")
# What the UTF-8 of ，：。、 and 的 looks like in GBK.
_READ_AS_GBK = re.compile("锛[\u4e00-\ufffd?]|銆[\u4e00-\ufffd?]|鐨[\u52c0-\u5320]")
_JUDGED = re.compile("[\u3400-\u9fff\ufffd\x01-\x08\x0c\x0e-\x1f]")
_FEWEST_JUDGED = 6
_LEAST_COMMON_SHARE = 0.6


def doubt_about(text: str) -> str | None:
    """The warning that a text deserves if it is not readable Chinese."""
    start = text[:_START]
    if "锟斤拷" in start or "?" * 8 in start or _is_nonsense(start):
        return "garbled"
    if HAN.search(text):
        return None
    return "garbled" if was_read_as_latin(text) else "no_chinese"


def is_misread(text: str) -> bool:
    """Whether a text's invalid bytes are more than a little damage, or all its bytes are zero."""
    invalid = text.count(REPLACEMENT)
    if not invalid:
        return bool(text) and not text.strip("\0")
    return invalid > 4 + len(text) / 10 or _is_nonsense(text)


def was_read_as_latin(text: str) -> bool:
    """As when a database that is set to a Western language holds Chinese: Ö÷Ëß."""
    return not HAN.search(text) and bool(_READ_AS_LATIN.search(text, 0, _START))


def _is_nonsense(text: str) -> bool:
    """Whether a text opens with mostly rare characters."""
    start = text[:_START]
    if _PUNCTUATION.search(start):
        return False
    if _READ_AS_GBK.search(start):
        return True
    characters = _JUDGED.findall(start)
    common = sum(map(_is_common, characters))
    return len(characters) >= _FEWEST_JUDGED and common < _LEAST_COMMON_SHARE * len(characters)


def _is_common(character: str) -> bool:
    """Both national standards put their everyday characters first."""
    simplified, traditional = (character.encode(name, "ignore") for name in ("gb2312", "big5"))
    return b"\xb0" <= simplified < b"\xd8" or b"\xa4" <= traditional < b"\xc7"

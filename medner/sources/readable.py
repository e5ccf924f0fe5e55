"""Text that was misread before it was saved: mending it, or telling that it can't be read."""

import re

HAN = re.compile("[\u3400-\u9fff]")

_START = 200
_READ_AS_LATIN = re.compile("[\x80-\xff\u0152-\u02dc\u2013-\u2122]{4}")
# What the UTF-8 of ，：。、 and 的 looks like in GBK.
_READ_AS_GBK = re.compile("锛[\u4e00-\ufffd?]|銆[\u4e00-\ufffd?]|鐨[\u52c0-\u5320]")
_WINDOWS_SIGNS = {
    ord(sign): code
    for code in range(0x80, 0xA0)
    for sign in bytes([code]).decode("cp1252", "ignore")
}
_LOST = re.compile(r"锟斤拷|\?{8}")
_PUNCTUATION = re.compile("[，。：]")
_JUDGED = re.compile("[\u3400-\u9fff\ufffd\x01-\x08\x0c\x0e-\x1f]")
_FEWEST_JUDGED = 6
_LEAST_COMMON_SHARE = 0.6


def mended(text: str) -> str:
    """Undo a reading of Chinese as Latin-1, or of UTF-8 as GBK. Other text stays as it is."""
    start = text[:_START]
    if _PUNCTUATION.search(start):
        return text
    if _READ_AS_GBK.search(start):
        data = b"\x80".join(piece.encode("gb18030", "replace") for piece in text.split("€"))
    elif _READ_AS_LATIN.search(start) and not HAN.search(text):
        data = text.translate(_WINDOWS_SIGNS).encode("latin-1", "replace")
    else:
        return text
    readings = (data.decode(encoding, "replace") for encoding in ("utf-8", "gb18030", "big5"))
    sound = (r for r in readings if r.count("\ufffd") <= len(r) / 8 and not doubt_about(r))
    return next(sound, text)


def doubt_about(text: str) -> str | None:
    """The warning that a text deserves if it is not readable Chinese."""
    start = text[:_START]
    if _LOST.search(start):
        return "garbled"
    if _PUNCTUATION.search(start) and HAN.search(start):
        return None
    if not HAN.search(text):
        return "no_chinese"
    characters = _JUDGED.findall(start)
    common = sum(map(_is_common, characters)) if len(characters) >= _FEWEST_JUDGED else _START
    return "garbled" if common < _LEAST_COMMON_SHARE * len(characters) else None


def _is_common(character: str) -> bool:
    """Both national standards put their everyday characters first."""
    simplified, traditional = (character.encode(name, "ignore") for name in ("gb2312", "big5"))
    return b"\xb0" <= simplified < b"\xd8" or b"\xa4" <= traditional < b"\xc7"

"""Tells the two ways of dividing the 两 apart.

Up to the Song, the 分 of a prescription is a quarter of a 两, or six 铢. Later it is a tenth of a
钱. Later books quote earlier ones unchanged, so a prescription's own doses count before its book's.
"""

from functools import lru_cache

import numpy as np

from medner.arrays import Ints, Mask
from medner.rules.columns import NONE, pick
from medner.rules.prescriptions.reading import Prescriptions
from medner.spans import count_before

UNKNOWN, QUARTERS, TENTHS = 0, 1, 2
SYSTEM_NAMES = (None, "quarters", "tenths")

# What a dose may show, a bit each.
_FEN, _QIAN, _LIANG, _MANY_FEN, _NEW, _OLD = (1 << bit for bit in range(6))


def dose_systems(found: Prescriptions) -> Ints:
    """For each herb, what its 分 is."""
    herbs, text, remarks = found.herbs, found.page.text, found.remarks
    signs = np.fromiter(map(_signs, remarks.readings["units"], remarks.readings["value"]), np.int64)
    document, lines = text.document_of(herbs.spans.start), found.page.lines
    # The herbs of a line that are in no prescription go together.
    line = count_before(lines.end, herbs.spans.start)
    group = np.where(herbs.list != NONE, len(lines) + herbs.list, line)
    of_group = np.zeros(len(lines) + len(found.lists), np.int64)
    np.bitwise_or.at(of_group, group, pick(signs[remarks.wording], herbs.dose, 0))
    shown = of_group[group]

    def has(sign: int) -> Mask:
        return shown & sign > 0

    is_new, is_old = has(_NEW) | has(_QIAN) & has(_MANY_FEN), has(_OLD)
    # A book goes by the majority of its doses. 分 beside 两 alone is old, beside 钱 alone new.
    looks_new = is_new | has(_FEN) & has(_QIAN) & ~has(_LIANG) & ~is_old
    looks_old = ~is_new & (is_old | has(_FEN) & has(_LIANG) & ~has(_QIAN))
    votes = (looks_new.astype(int) - looks_old) * (herbs.dose != NONE)
    lead = np.bincount(document, votes)[document]
    is_quoted = is_old & ~(has(_QIAN) & (lead > 0))
    conditions = [is_new, is_quoted | (lead < 0), has(_QIAN) | (lead > 0)]
    return np.select(conditions, [TENTHS, QUARTERS, TENTHS], UNKNOWN)


@lru_cache(10_000)
def _signs(units: str, value: float | None) -> int:
    signs = {
        _FEN: "分" in units,
        _QIAN: units.startswith("钱") and "匕" not in units,
        _LIANG: units.startswith(("斤", "两")),
        _MANY_FEN: units.startswith("分") and (value or 0) >= 5,
        _NEW: "厘" in units or "钱分" in units,
        # Those who weigh in tenths write 五钱 for 半两.
        _OLD: "铢" in units or (units.startswith("两") and value == 0.5),
    }
    return sum(sign for sign, is_shown in signs.items() if is_shown)

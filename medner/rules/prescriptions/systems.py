"""Tells the two ways of dividing the 两 apart.

Up to the Song, the 分 of a prescription is a quarter of a 两, or six 铢. Later it is a tenth of a
钱. Later books quote earlier ones unchanged, so a prescription's own doses count before its book's.
"""

from collections.abc import Callable

import numpy as np

from medner.arrays import Ints, Mask
from medner.rules.columns import NONE, pick
from medner.rules.prescriptions.doses import Remark
from medner.rules.prescriptions.reading import Prescriptions

UNKNOWN, QUARTERS, TENTHS = 0, 1, 2
SYSTEM_NAMES = (None, "quarters", "tenths")


def dose_systems(found: Prescriptions) -> Ints:
    """For each herb, what its 分 is."""
    herbs, remarks = found.herbs, found.remarks
    documents = len(found.page.text.documents)
    document = found.page.text.document_of(herbs.spans.start)
    # The herbs of a document that are in no prescription go together.
    group = np.where(herbs.list != NONE, documents + herbs.list, document)
    wording = pick(remarks.wording, herbs.dose, NONE)

    def in_group(test: Callable[[Remark], bool]) -> Mask:
        is_so = pick(np.fromiter(map(test, remarks.readings), np.bool_), wording, False)
        return np.isin(group, group[is_so])

    has_qian, has_liang = in_group(_is_in_qian), in_group(_is_in_liang)
    is_new, is_old = in_group(_shows_tenths), in_group(_shows_quarters)
    is_new |= has_qian & in_group(_is_five_fen_or_more)
    has_fen = in_group(_is_in_fen)

    # A book goes by the majority of its doses. 分 beside 两 alone is old, beside 钱 alone new.
    looks_new = is_new | has_fen & has_qian & ~has_liang & ~is_old
    looks_old = ~is_new & (is_old | has_fen & has_liang & ~has_qian)
    lead = np.bincount(document, looks_new.astype(int) - looks_old, documents)[document]
    choices = (
        (is_new, TENTHS),
        (is_old & has_fen | (lead < 0), QUARTERS),
        ((lead > 0) | has_qian, TENTHS),
    )
    return np.select([mask for mask, _ in choices], [system for _, system in choices], UNKNOWN)


def _is_in_qian(dose: Remark) -> bool:
    return dose.unit == "钱"


def _is_in_liang(dose: Remark) -> bool:
    return dose.unit in ("两", "斤")


def _is_in_fen(dose: Remark) -> bool:
    return "分" in dose.units


def _is_five_fen_or_more(dose: Remark) -> bool:
    return dose.unit == "分" and (dose.value or 0) >= 5


def _shows_tenths(dose: Remark) -> bool:
    return "厘" in dose.units or "钱分" in dose.units


def _shows_quarters(dose: Remark) -> bool:
    """Those who weigh in tenths write 五钱 for 半两."""
    return "铢" in dose.units or (dose.unit, dose.value) == ("两", 0.5)

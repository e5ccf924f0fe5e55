"""Tells the two ways of dividing the 两 apart.

Up to the Song, the 分 of a prescription is a quarter of a 两, or six 铢. Later it is a tenth of a
钱. Later books quote earlier ones unchanged, so a prescription's own doses count before its book's.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.rules.columns import NONE
from medner.rules.prescriptions.reading import Prescriptions

UNKNOWN, QUARTERS, TENTHS = 0, 1, 2
SYSTEM_NAMES = (None, "quarters", "tenths")


def dose_systems(found: Prescriptions) -> Ints:
    """For each herb, what its 分 is."""
    herbs, text = found.herbs, found.page.text
    units = found.remarks.said("units", herbs.dose, pa.string()).dictionary_encode("encode")
    value = found.remarks.said("value", herbs.dose, pa.float64()).to_numpy(zero_copy_only=False)
    document, documents = text.document_of(herbs.spans.start), len(text.documents)
    # The herbs of a document that are in no prescription go together.
    group = np.where(herbs.list != NONE, documents + herbs.list, document)

    def written_in(pattern: str) -> Mask:
        fits = pc.match_substring_regex(units.dictionary, pattern).fill_null(False)
        return fits.to_numpy(zero_copy_only=False)[units.indices.to_numpy()]

    def in_group(is_so: Mask) -> Mask:
        return np.bincount(group, is_so)[group] > 0

    has_fen, has_qian, has_liang = (in_group(written_in(p)) for p in ("分", "^钱", "^[斤两]"))
    is_new = in_group(written_in("厘|钱分"))
    is_new |= has_qian & in_group(written_in("^分") & (value >= 5))
    # Those who weigh in tenths write 五钱 for 半两.
    is_old = in_group(written_in("铢") | written_in("^两") & (value == 0.5))

    # A book goes by the majority of its doses. 分 beside 两 alone is old, beside 钱 alone new.
    looks_new = is_new | has_fen & has_qian & ~has_liang & ~is_old
    looks_old = ~is_new & (is_old | has_fen & has_liang & ~has_qian)
    lead = np.bincount(document, looks_new.astype(int) - looks_old)[document]
    is_quoted = is_old & ~(has_qian & (lead > 0))
    conditions = [is_new, is_quoted | (lead < 0), has_qian | (lead > 0)]
    return np.select(conditions, [TENTHS, QUARTERS, TENTHS], UNKNOWN)

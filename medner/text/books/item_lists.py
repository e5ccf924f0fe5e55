"""Takes the numbers off a formula's herbs, which would else pass for doses or open clauses."""

import re

from medner.text.books.layout import Layout, names_formula

_NUMBER = re.compile(r"^ *\(?\d{1,2}[.、)] *", re.MULTILINE)
_ITEM = r"(?:[^\n,。;()]|\([^()\n]{1,30}\)){1,20}(?:,[^\n,。;]{1,6}){0,2}[,;。]? *\n+"
_LIST = re.compile(rf"\n(?= *\(?1[.、)])(?: *\(?\d{{1,2}}[.、)](?!\d){_ITEM}){{2,}}")
_DOSE = re.compile(r"[\d一二三四五六七八九十半] ?[G克两钱分枚个片斤升合铢](?![㐀-鿿]{3})")
_OPENS_RECIPE = re.compile("组成|处方|方药")
_LONGEST_LEAD = 40


def drop_herb_numbers(layout: Layout) -> None:
    folded = layout.folded
    for found in _LIST.finditer(folded):
        before = folded[max(found.start() - _LONGEST_LEAD, 0) : found.start()]
        lead = before.rstrip().rpartition("\n")[2].strip("#*=: ")
        numbers = list(_NUMBER.finditer(folded, *found.span()))
        has_doses = 2 * len(_DOSE.findall(found[0])) > len(numbers)
        is_bare = not re.search("[,。]", found[0])
        if has_doses or (is_bare and (names_formula(lead) or _OPENS_RECIPE.search(lead))):
            layout.dropped += [number.span() for number in numbers]
            layout.herb_lines |= {number.start() for number in numbers}

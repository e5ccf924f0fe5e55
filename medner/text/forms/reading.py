"""Reads a form as it was filled in: 既往史:□高血压 ☑糖尿病 becomes 既往史:糖尿病.

Options that nobody chose are no part of a note, and nor is a question that nobody answered.
"""

import re
import tomllib
from functools import cache
from itertools import product

from medner.arrays import Mask
from medner.bundled import BUNDLED
from medner.folding import FoldedText
from medner.text.edits import Edits, documents_at, edited, views_of
from medner.text.lexicon import Lexicon

# In a book, squares stand for lost characters.
_SURE_FORM = r"☐|☑|☒|□√|\(√\)|■\w{1,8} □\w|√\w{1,8} □\w|□\w{1,8} [■√]\w|:__|1\.无 2"


def with_forms_read(text: FoldedText, is_book: Mask) -> FoldedText:
    signs = _signs().every(text.codes)[0].start
    if not len(signs):
        return text
    views = views_of(text, documents_at(text, signs))
    rows = [row for row, folded, _ in views if not is_book[row] or re.search(_SURE_FORM, folded)]
    return _read(text, rows) if rows else text


def _read(text: FoldedText, rows: list[int]) -> FoldedText:
    # Their patterns take a while to compile, and most notes have no form.
    from medner.text.forms.answers import read_answers
    from medner.text.forms.choices import read_choices
    from medner.text.forms.denied_lists import read_denied_lists
    from medner.text.forms.grids import read_grids
    from medner.text.forms.questions import read_boxes
    from medner.text.forms.stacks import join_answers, join_boxes

    for read in (
        *(join_boxes, read_choices, read_grids, read_boxes),
        *(join_answers, read_answers, read_denied_lists),
    ):
        edits = {row: Edits(folded, spelling) for row, folded, spelling in views_of(text, rows)}
        for each in edits.values():
            read(each)
        text = edited(text, edits)
    return text


@cache
def _signs() -> Lexicon:
    kinds = tomllib.loads((BUNDLED / "text" / "form_signs.toml").read_text("utf-8"))
    signs = (sign for kind in kinds.values() for sign in kind)
    return Lexicon(["".join(parts) for sign in signs for parts in product(*sign)])

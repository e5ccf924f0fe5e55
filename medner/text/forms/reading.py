"""Reads a form as it was filled in: 既往史:□高血压 ☑糖尿病 becomes 既往史:糖尿病.

Options that nobody chose are no part of a note, and nor is a question that nobody answered.
"""

import re

import numpy as np

from medner.arrays import Mask
from medner.folding import FoldedText
from medner.text.edits import Edits, documents_at, edited, views_of

# Every branch starts with a fixed character, which lets the regex engine skip ordinary text.
_SIGN_OF_FORM = re.compile(
    "|".join("□☐☑☒■◼●◉⊙◎◆▣✅√✓✔✗✘❌£Þ")
    + r"""
    | \[[\dX*V\ \]无否未有是请] | \{[无否未有是请] | 【[\d无否未有是请] | \(V\)
    | :\ ?(?:[0NY×/][\ ,;。\n] | NO | FALSE | __ | 从[不未无] | 未患)
    | 】\n(?:[0N×无否]|NO|FALSE)\n
    | /[无否] | \([有伴是]、[无否] | ①[无否有是] | A[.、)][无否有是]
    | 1[.、=\ -]?[无否有是]
    | 无\ [无有轻]度?\s | 有\ 无\s | 否\ [否是]\s | 是\ 否\s | \|\ ?[无否]\ ?\|
    """,
    re.VERBOSE,
)
# In a book, squares stand for lost characters.
_SURE_FORM = r"☐|☑|☒|□√|\(√\)|■\w{1,8} □\w|√\w{1,8} □\w|□\w{1,8} [■√]\w|:__|1\.无 2"


def with_forms_read(text: FoldedText, is_book: Mask) -> FoldedText:
    signs = [sign.start() for sign in _SIGN_OF_FORM.finditer(text.string)]
    if not signs:
        return text
    views = views_of(text, documents_at(text, np.array(signs)))
    rows = [row for row, folded, _ in views if not is_book[row] or re.search(_SURE_FORM, folded)]
    return _read(text, rows) if rows else text


def _read(text: FoldedText, rows: list[int]) -> FoldedText:
    # Their patterns take a while to compile, and most notes have no form.
    from medner.text.forms.answers import read_answers
    from medner.text.forms.choices import read_choices
    from medner.text.forms.grids import read_grids
    from medner.text.forms.questions import read_boxes

    for read in (read_choices, read_grids, read_boxes, read_answers):
        edits = {row: Edits(folded, spelling) for row, folded, spelling in views_of(text, rows)}
        for each in edits.values():
            read(each)
        text = edited(text, edits)
    return text

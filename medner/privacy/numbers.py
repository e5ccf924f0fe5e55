"""Identifiers that have a shape: numbers, telephones, accounts and great ages."""

import re
from collections.abc import Iterator

from medner.privacy.identifiers import AGE, CONTACT, NUMBER, Identifier, words
from medner.rules.pack import RulePack

_NO_UNIT = r"(?!\d|\.\d| ?{words.units}(?![A-Z]))"
_WORD_EDGE = r"(?!(?<=[A-Z])[A-Z])"
_AFTER_LABEL = (
    r"(?:号码?|码|字号| ?ID(?![A-Z])| ?NO)?(?:[ :.#=(\[【“\"]|[为是第]|末\w位|后\w位){0,6}"
)
# A space continues a number only before a group of digits that is no date, age or quantity.
_GROUP = r" \d{2,}X?(?![\d:/年月日岁床时点]|\.\d|-\d\d?(?!\d)| ?{words.units})"
_CODE = rf"(?=[A-Z_ -]{{0,9}}\d)(?:[A-Z]{{1,4}} )?[A-Z\d]+(?:[-_/.*]{{1,10}}[A-Z\d]+)*(?:{_GROUP})*"
_NO_QUANTITY = r"(?![A-Z]?\d\d?\.\d|\d\d? ?(?:[张岁月]|{words.units})|(?:19|20)\d\d年(?!龄))"
_NO_DATE = r"(?!(?:19|20)\d\d[-/.年]\d\d?(?!\d))"
_GREAT_AGE = r"(?P<it>9\d(?:\.\d)?|1[01]\d|(?:九十有?|一?百零?)[一二三四五六七八九十]{0,2})"

_EMAIL = r"(?<![A-Z\d._%+-])[A-Z\d._%+-]{1,64} ?(?:@|[(\[]AT[)\]]) ?[A-Z\d-]+(?:\.[A-Z\d-]+)+"
_WEB_ADDRESS = r"(?:HTTPS?://|WWW\.)[!-+\--~]+"
# Whatever its check digit: a mistyped or half-masked one tells as much.
_IDENTITY_CARD = (
    r"(?<![\d.])[GJL]?\d{6}[ -]?(?:(?:19|20)\d\d ?[01]\d[0-3]\d|\*{6,8})[ -]?\d{3}[\dX](?!\d)"
)
_HONG_KONG_CARD = r"(?<![\dA-Z])[A-Z]{1,2}\d{6}\([\dA]\)"
_BANK_CARD = r"(?<![\d.])[3-6]\d{3}(?:[ -]\d{4}){3}(?:[ -]\d{3})?(?!\d)"
_SPELLED_OUT = (
    r"[一幺〇零](?:[ -]?[〇零幺一二三四五六七八九]){2}(?:[ -]?[\d〇零幺一二三四五六七八九]){7,}"
)
_MOBILE = r"(?<!\d)(?<!\d\.)(?:\(?\+?86\)?[ -]?)?1[3-9]\d[ .-]?[\d*X]{4}[ .-]?\d{4}(?!\d)"
_LANDLINE = r"(?<![\dA-Z.-])(?:\(0\d{1,3}\) ?|0\d{1,3}[ -])\d{3,4}[ -]?\d{3,4}(?:[-转]\d+)?(?!\d)"
_TAIWAN_MOBILE = r"(?<![\dA-Z.-])09\d\d[ -]?\d{3}[ -]\d{3}(?!\d)"
_ABROAD = r"\+\d{1,3}[ -]\d{1,4}(?:(?:[ -]?\d{3,4}){2}|(?:[ -]\d{2,3}){3,4})(?!\d)"
_LABELLED_PHONE = (
    rf"{{labels.contact}}{_WORD_EDGE}{_AFTER_LABEL}{_NO_DATE}(?!1[12][09](?!\d))"
    rf"(?P<it>\+?(?:\d\d?-)?\d{{3,}}(?:-\d+)*(?:{_GROUP})*)"
)
_ACCOUNT = (
    rf"{{labels.account}}{_WORD_EDGE}(?:账号|帐号)?{_AFTER_LABEL}@?"
    r"(?P<it>[A-Z][A-Z\d_.-]{3,}[A-Z\d]|\d{5,}[A-Z\d_]*)"
)
_LOT_OR_MODEL = r"{labels.impersonal}[ :]*[A-Z\d][A-Z\d./-]*"
_LABELLED_NUMBER = (
    rf"(?:{{labels.numbered}} ?号|{_WORD_EDGE}{{labels.number}}{_WORD_EDGE}){_AFTER_LABEL}"
    rf"{_NO_QUANTITY}(?P<it>(?:[一-鿿]{{1,3}}字)?{_CODE})"
)
_AFTER_ANY_LABEL = (
    r"(?:号(?<=[一-鿿]号)(?<![一二三四五六七八九十挂]号)码?|(?<![A-Z])NO\.)[ :为是(]{0,3}"
    rf"{_NO_DATE}(?P<it>(?:[一-鿿]{{1,3}}(?=\d{{4}}[\d-]))?(?=[A-Z\d_-]{{4}}){_CODE}){_NO_UNIT}"
)
# 第0316号, 某鉴〔2020〕临字第12号. The number of a house is left to its address.
_OF_DOCUMENT = (
    r"(?:[一-鿿]{0,4}[〔(\[【](?:19|20)\d\d[〕)\]】][一-鿿\d]{0,12}?\d+|第[A-Z\d-]{3,24}"
    r"|(?<![路街道巷弄村里段A-Z\d.-])[A-Z]{0,3}\d{3,12})号(?![染线针])"
)
_LABELLED_BED = r"床[号位][ :]*(?P<it>(?:[A-Z]?[一-鿿]{1,2}(?<![号龄])-?)?\d{1,3})(?![\d岁张A-Z-])"
_WARD = (
    r"(?:{labels.bed}{1,2}科?[一二三四五六七八九十东西南北]?|(?:\d\d?|[A-Z])(?=病?区))(?:病?区)?-?"
)
_BED = (
    rf"(?<![\dA-Z.])(?P<it>(?:{_WARD}|\+|[A-Z]{{1,4}}-?)?\d{{1,4}}(?:-\d{{1,2}})?)"
    r" ?(?:号?床(?![旁边上头])|号(?:暖箱|病[房床室]|房间|透析机))"
)
_ROOM = (
    r"(?<![\dA-Z.:/元栋幢座楼号-])(?P<it>[A-Z]?\d{3,4})(?:病房|病室|房(?![颤扑早速室性缺间])|房间)"
)
_WARD_AND_BED = (
    r"(?<![\dA-Z.-])(?:\d{1,2}[A-Z]-\d{2,3}(?:-\d)?(?= ?[一-鿿,。])"
    r"|[A-Z]?[IC]CU-\d{1,3}(?![\d天日]))|(?<=床)[A-Z]{1,4}-\d{1,3}"
    r"|(?<=病[房区])\d\d?-\d{1,3}(?![\d天日周次个人])"
)
_HANDLE = r"(?<![\w.])@[A-Z][A-Z\d_.]{2,}[A-Z\d]"
_CAR = (
    r"[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼][A-Z][ ·•.-]?"
    r"(?=[A-Z]{0,3}\d)[A-Z\d]{5,6}(?![A-Z\d])"
)
_YEARS_OLD = (
    rf"(?<![\d.]){_GREAT_AGE}(?= ?[多余]?(?:周?岁|高龄|Y(?:/?O|RS?|EARS?)?(?![A-Z])|-YEAR))"
)
_LABELLED_AGE = (
    rf"(?:年龄|[享现终今]年|年[届近逾已]|AGED?(?<![A-Z]AGE))[ :]*{_GREAT_AGE}"
    r"(?![\d天日月斤]| ?[DH]| ?{words.units})"
)
_AGE_AFTER_SEX = rf"[男女]性?[ ,/]+{_GREAT_AGE}(?=[ ,。/]|$)(?! ?{{words.units}})"

# What a pattern finds is its group `it`, or else all of it. An earlier one wins. None is nobody's.
_CERTAIN = (
    (CONTACT, (_EMAIL, _WEB_ADDRESS)),
    (NUMBER, (_IDENTITY_CARD, _HONG_KONG_CARD, _BANK_CARD)),
    (CONTACT, (_MOBILE, _TAIWAN_MOBILE, _LANDLINE, _ABROAD, _SPELLED_OUT)),
    (CONTACT, (_LABELLED_PHONE, _ACCOUNT, _HANDLE)),
    (None, (_LOT_OR_MODEL,)),
    (NUMBER, (_LABELLED_BED, _LABELLED_NUMBER, _BED, _ROOM, _WARD_AND_BED, _CAR)),
    (NUMBER, (_OF_DOCUMENT, _AFTER_ANY_LABEL)),
    (AGE, (_YEARS_OLD, _LABELLED_AGE, _AGE_AFTER_SEX)),
)

_SERIAL = r"(?<![A-Z\d_\\])(?<!\d\.)[A-Z\d]+(?:[-_][A-Z\d]+)*"
_SCIENCE = (
    r"{words.scientific}-?\d"
    r"|\d{1,6}[A-Z]{2,}$|\d+{words.units}|.*\d{words.units}(?:$|-|[QBT]|IV)"  # a dose: D1-1500MG
    r"|\d+(?:_\d+)?(?:DEL|INS|DUP)|(?:[A-Z]\d{1,4}[A-Z]?[-_]?){2,}$"  # a variant: G1202R-L1196M
)
_NOT_PERSONAL = r"(?:{labels.impersonal}[ :]*|(?<![A-Z])[CGMP]\.|\d:|[<>≤≥=])\Z"
"""What stands before a lot, a variant, a titre or a limit."""
_PADDED = re.compile(r"(?<!\d)0\d\d")
"""No measurement is written with a leading zero."""
_DIGITS = re.compile(r"\d+")
_RANGE = re.compile(r"([1-9]\d{0,5}0|[1-9]\d{0,3})-([1-9]\d{0,5}0|[1-9]\d{0,3})")
_LONGEST_COUNT = 6
"""In digits. Platelets, viral loads and hormones reach it without a unit."""


class NumberFinder:
    def __init__(self, rules: RulePack) -> None:
        self._certain = [(kind, rules.regex(source)) for kind, some in _CERTAIN for source in some]
        self._serial = rules.regex(_SERIAL)
        self._names_a_thing = rules.regex("{words.eponymous}")
        self._no_unit = rules.regex(_NO_UNIT)
        self._large_result = rules.regex("{words.large}[^。\n]*\\Z")
        self._science, self._not_personal = rules.regex(_SCIENCE), rules.regex(_NOT_PERSONAL)

    def certain(self, text: str) -> list[Identifier]:
        """Those that a label or their own form gives away. They may overlap."""
        found, exempt = [], set()
        for kind, pattern in self._certain:
            group = "it" if "it" in pattern.groupindex else 0
            for match in pattern.finditer(text):
                if kind is None:
                    exempt.add(match.end())
                elif match.end() not in exempt:
                    found.append(Identifier(*match.span(group), kind))
        return found

    def serials(self, text: str) -> Iterator[Identifier]:
        """Long numbers and codes without a label. Blank the dates first."""
        for match in self._serial.finditer(text):
            if len(match[0]) > 4 and self._is_serial(match):
                yield Identifier(*match.span(), NUMBER)

    def _is_serial(self, match: re.Match[str]) -> bool:
        code, text = match[0], match.string
        lengths = [len(digits) for digits in _DIGITS.findall(code)]
        is_padded = bool(_PADDED.search(code))
        is_short = max(lengths, default=0) < 4 and not is_padded
        if is_short or self._names_a_thing.match(text, match.end()):
            return False
        if (bounds := _RANGE.fullmatch(code)) and int(bounds[1]) < int(bounds[2]):
            return False
        if self._not_personal.search(text, max(match.start() - 10, 0), match.start()):
            return False
        is_quantity = not self._no_unit.match(text, match.end())
        if code.isdigit():
            is_long = len(code) > _LONGEST_COUNT and not code.endswith("000")
            is_telling = is_long or is_padded or not self._may_be_result(match)
            return len(code) > 10 or (is_telling and not is_quantity)
        if max(lengths) > _LONGEST_COUNT and not code.startswith(("RS", "NCT")):
            return not is_quantity or text[match.end()] == "/"
        if is_quantity or self._science.match(code):
            return False
        if is_padded or not (code[0].isalpha() and code.isalnum()) or sum(lengths) > 5:
            return True
        return sum(lengths) == 5 and not self._may_be_result(match)  # Not HCG52310 or CK1520.

    def _may_be_result(self, match: re.Match[str]) -> bool:
        """A round number, or one that follows a test whose results are large."""
        near = self._large_result.search(match.string, max(match.start() - 40, 0), match.end())
        return bool(near) or match[0].endswith("00")


def number_finder() -> NumberFinder:
    return words().compiled(NumberFinder)

"""The sex and the age that the opening of a case gives."""

import re
from typing import Any

from medner.rules.books.visits import Visit
from medner.rules.books.wordings import AGE, PREFACE
from medner.rules.lazy import deferred
from medner.rules.pack import RulePack
from medner.rules.patterns import read_number

_DIGIT = "[一二三四五六七八九]"
# Also 汪(五八) and 王左 四十
_AGE = deferred(f"{AGE}|(?<=[(, ])(?P<digits>{_DIGIT}{{2}}|{_DIGIT}?[十廿卅]{_DIGIT}?)(?=[),。 ])")
# The words for the patient follow the physician's, and end at an age or an illness.
_PATIENT = deferred(
    "(?:[^。,\\n]{0,8}?治|[^\\n]{0,12}?(?=一[^。,]{0,3}[男女妇子儿]))?"
    "(?P<called>[^。,\\n 患病年因素]{1,18})"
)
# In a record's header, 左 is a man and 右 a woman: 王左, 邵(右).
_STATED = deferred(
    "(?:(?![脉手足偏])[㐀-鿿])?[( ]?(?P<side>[左右])(?![㐀-鿿])"
    "|(?:[^\\n。]{1,12}?[, (])?(?P<sex>[男女])性?(?![㐀-鿿])"
)
_SEXES = {"左": "male", "右": "female", "男": "male", "女": "female"}
_OPENING = 50
_OLDEST = 120


class Patients:
    def __init__(self, rules: RulePack) -> None:
        self._person = rules.regex("{ranks}|{patients}(?![科宫劳])")
        self._sex_of = dict.fromkeys(rules["ranks"].words, "male") | rules["patients"].name_of
        # In a later clause: 次年春,吴某之子; 至建宁,滕某母患
        self._later = rules.regex("[之其乃令一姓]({patients})(?![科宫])|({patients})患")
        self._womanhood = rules.regex("{womanhood}")
        self._named_age, self._years_of = rules.regex("{ages}"), rules["ages"].name_of

    def of(self, text: str, first: Visit) -> dict[str, Any]:
        preface = PREFACE.match(text, first.start, first.end)
        start = preface.end() if preface else first.start
        opening = text[start : min(start + _OPENING, first.end)]
        sex = self._called(opening) or self._called(first.heading)
        if sex is None and self._womanhood.search(opening):
            sex = "female"
        return {"sex": None if sex == "either" else sex, "age": self._age(opening)}

    def _age(self, opening: str) -> float | None:
        if counted := _AGE.search(opening):
            return _years(counted)
        named = self._named_age.search(opening)
        return float(self._years_of[named[0]]) if named else None

    def _called(self, opening: str) -> str | None:
        """Of several people, the last is the patient: 陈公之妻."""
        if stated := _STATED.match(opening):
            return _SEXES[stated["side"] or stated["sex"]]
        patient = _PATIENT.match(opening)
        called = self._person.findall(patient["called"]) if patient else []
        later = self._later.search(opening, 0, _OPENING // 2)
        if later and (not called or later[0].startswith("其")):
            called.append(later[1] or later[2])
        return self._sex_of[called[-1]] if called else None


def _years(age: re.Match[str]) -> float | None:
    written = age["years"] or age["about"] or age["digits"] or age["decades"] + age["more"]
    if re.fullmatch(f"{_DIGIT}{{2}}", written):
        written = f"{written[0]}十{written[1]}"  # 五八 is 58
    years = 1 if written == "周" else read_number(written)
    years = years and years * (10 if age["tens"] else 1)
    return years if years and years <= _OLDEST else None

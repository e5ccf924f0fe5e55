"""Tells measurements from the other results, which stay in `entities`."""

from dataclasses import replace
from functools import lru_cache

from medner.rules.pack import RulePack
from medner.rules.results.prose import IMPLIED_NAMES
from medner.rules.results.result import Result
from medner.rules.sheet import REMEMBERED

UNNAMED = ("查体", "体检")
"""After these a temperature or a pressure may lack its name."""

_MONITORED = ("血压", "血糖", "体温")
_INFUSED = ("细胞", "血小板", "血浆", "葡萄糖", "白蛋白")
_AIM_REACH = 12


class Selector:
    def __init__(self, rules: RulePack) -> None:
        words = rules["results"]
        self._panels, self._not_measured = tuple(words["panels"]), tuple(words["not_measured"])
        self._denials = tuple(words["denials"])
        self._signs = {*words["signs"]}
        self._aim = rules.regex(r"{results.aims}[^,。;\n]*\Z")
        self._is_measured = lru_cache(REMEMBERED)(self._decide)

    def is_measured(self, name: str, result: Result, is_exam: bool) -> bool:
        is_figure = result.is_number or result.is_grade
        return self._is_measured(name, is_exam, is_figure, result.is_description, result.unit)

    def is_aim(self, text: str, start: int, end: int) -> bool:
        """建议血压控制在130/80mmHg以下, or a threshold: 血小板低于20时输注."""
        return text[end] == "时" or bool(self._aim.search(text, max(start - _AIM_REACH, 0), end))

    def with_denial(self, text: str, start: int, origin: int, result: Result) -> Result:
        """The words of 未检测到BRAF突变 begin before the name, or they would say the opposite."""
        if result.is_number or not text.endswith(self._denials, 0, start):
            return result
        length = max(len(word) for word in self._denials if text.endswith(word, 0, start))
        return replace(result, words=(start - length - origin, result.words[1]), direction=None)

    def _decide(
        self, name: str, is_exam: bool, is_figure: bool, is_description: bool, unit: str | None
    ) -> bool:
        if name.endswith(UNNAMED):
            return unit in IMPLIED_NAMES
        if unit == "次" and name.endswith(_MONITORED):  # 每日测血压2次
            return False
        if is_exam and is_figure:
            return not name.endswith(self._not_measured)
        if is_exam:  # A sign that was elicited is none. A Latin name is an immunostain's.
            return max(name) < "一" and not is_description and name not in self._signs
        if name.endswith(self._panels):  # 血常规正常
            return not (is_description or is_figure)
        return not (unit in ("U", "mL") and name.endswith(_INFUSED))

"""The words around a time that tell what it speaks of."""

from medner.rules.lazy import LazyPatterns, pattern
from medner.rules.pack import RulePack

_LABELS = ("written", "admitted", "performed", "unrelated", "compared")
_AFTER_LABEL = "】]为是:( \n"
_LONGEST_LABEL = 10


class Wordings(LazyPatterns):
    """The lists of [dates] in dates.toml, as patterns."""

    # Before a time
    advice = pattern(r"(?:{dates.advice}|医嘱:)[^。\n]*\Z")
    reason = pattern("[因以]")
    open_bracket = pattern(r"\([^()。\n]*\Z")
    # Between an entity and its time, or between two entities or times
    before_duration = pattern(r'["”) :]*(?:{dates.before_duration}["” :]*){0,4}(?:(?<=史),)?')
    before_last_duration = pattern(r"(?:(?!{dates.not_before_duration})[^\W\d_]){1,4}")
    before_date = pattern(
        r'["”]?(?:\([^()]{1,12}\))?(?:检查|治疗|病?史)?(?:提?示|回报|结果)?',
        r"(?:(?P<bracket> ?\([^()。\n]{0,14})|(?:时间|日期)?[为是于: ]{0,2}| [IO]N )",
    )
    in_list = pattern(r'["“” ]*(?:{dates.in_lists}["“” ]*){0,2}')
    range = pattern(r" ?(?:[-~—–至到、,及和]{1,2}|起至|开始至|(?P<bracket>\(即?))? ?")
    before_visit = pattern(r"(?:(?!院|诊)[^。;\n]){0,40}于")
    # After a time
    entry = pattern(r"[^\n,。]{0,16}{dates.entries}[^\n,。]{0,6}[\n:。]")
    admission = pattern(
        r"(?:[因以][^。\n]{1,40}?)?(?:急诊|门诊)?{dated_events.admission}(?![前后])"
    )
    ends_phrase = pattern(r"[,。;、):\n]|\.\s| ?(?:提?示|进行|施行|完成|确诊|发病)")
    ends_complaint = pattern(r'[,。;"”\n]|入院|就诊|于|为主诉')
    history = pattern("病?病?史")
    last_bracket = pattern(r"[^()。\n]{0,12}\)(?=[,。;\n])")
    rest_of_bracket = pattern(r"[^()。\n]{0,12}\)")
    subject = pattern(r"[:\n ]*(?:,? ?(?:患者|患儿|病人)|,)?")
    ongoing = pattern("{dates.ongoing}")
    clause_end = pattern(r"[,。;:\n]")

    def __init__(self, rules: RulePack) -> None:
        super().__init__(rules)
        self._labels = {
            word + ending: name
            for name in _LABELS
            for word in rules["dates"][name]
            for ending in ("", "时间", "日期")
        }
        self._ends_label = {label[-1] for label in self._labels}
        self._lengths = sorted(set(map(len, self._labels)), reverse=True)

    def label_before(self, text: str, at: int, floor: int) -> str | None:
        """The list of the label that a date has: 入院日期： is `admitted`."""
        before = text[max(at - _LONGEST_LABEL, floor) : at].rstrip(_AFTER_LABEL)
        if before[-1:] in self._ends_label:
            for length in self._lengths:
                if label := self._labels.get(before[-length:]):
                    return label
        return None

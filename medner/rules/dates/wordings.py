"""The words around a time that tell what it speaks of."""

import re

from medner.rules.pack import RulePack

_LABELS = ("written", "admitted", "performed", "unrelated", "compared")


class Wordings:
    """The lists of [dates] in dates.toml, as patterns."""

    def __init__(self, rules: RulePack) -> None:
        labels = "|".join(f"(?P<{name}>{{dates.{name}}})" for name in _LABELS)
        # Before a time
        self.label = rules.regex(rf"(?:{labels})(?:时间|日期)?[】\]]?[为是:( \n]{{0,3}}\Z")
        finals = (word[-1] for name in _LABELS for word in rules["dates"][name])
        self.ends_label = {*finals, *"间期】]为是:( \n"}
        self.advice = rules.regex(r"(?:{dates.advice}|医嘱:)[^。\n]*\Z")
        self.reason = re.compile("[因以]")
        self.open_bracket = re.compile(r"\([^()。\n]*\Z")
        # Between an entity and its time, or between two entities or times
        self.before_duration = rules.regex(r'["”) :]*(?:{dates.before_duration}["” :]*){0,4}')
        self.before_date = rules.regex(
            r'["”]?(?:\([^()]{1,12}\))?(?:检查|治疗|病?史)?(?:提?示|回报|结果)?'
            r"(?:(?P<bracket> ?\([^()。\n]{0,14})|(?:时间|日期)?[为是于: ]{0,2})"
        )
        self.in_list = rules.regex(r'["“” ]*(?:{dates.in_lists}["“” ]*){0,2}')
        self.range = re.compile(r" ?(?:[-~—–至到、,及和]{1,2}|起至|开始至|(?P<bracket>\(即?))? ?")
        self.before_visit = re.compile(r"(?:(?!院|诊)[^。;\n]){0,40}于")
        # After a time
        self.entry = rules.regex(r"[^\n,。]{0,16}{dates.entries}[^\n,。]{0,6}[\n:。]")
        self.admission = rules.regex(
            r"(?:[因以][^。\n]{1,40}?)?(?:急诊|门诊)?{dated_events.admission}(?![前后])"
        )
        self.ends_phrase = re.compile(r"[,。;、)\n]| ?(?:提?示|进行|施行|完成|确诊|发病)")
        self.last_bracket = re.compile(r"[^()。\n]{0,12}\)(?=[,。;\n])")
        self.ongoing = rules.regex("{dates.ongoing}")
        # Where its reach may end
        self.report = re.compile("[示:见]")
        self.clause_end = re.compile(r"[,。;:\n]")

"""Setting right the types that the emr teachers get wrong throughout.

No labelled set says what a physical sign or a tracing is not. CCKS-2019 hardly has any, and
CCKS-2017 gives all tests one label. So teachers call 肌张力 a lab test, and 心电图 a procedure.
"""

import re
from functools import cache

from medner.training.examples import Example, Label

_MANOEUVRES = (
    "抬高|拾物|[4四].?字|[屈曲旋叩]颈|[扣叩压]顶|牵拉|应力|抽屉|腰大肌|闭孔内肌|[内外]翻|过伸|夹纸"
    "|膝胫|指鼻|研磨|浮髌|挤压|分离|旋转|透光|tinel|val?salva"
)
_SIGN = (
    rf"(?<!综合)(?<!综)征$|(克|巴|巴[彬宾]斯基)氏症?$|[反发]射$|({_MANOEUVRES})[试实]验$|腿抬高$"
    "|肌力|肌张力|伸力|查体|体格检查|(神经(系统)?|妇科|眼底)(检查|查)$|[听叩触肛指]诊|指检|肛查"
    "|语颤|[鼓心]音|捻发音|血压|收缩压|舒张压|^(t|p|r|bp|bmi)$|胎心|宫高|腹围|耻骨弓|骨盆外测量"
)
_DIMENSION = (
    r"径$|厚度$|流速$|[舒缩]张?末容积|塌陷率|羊水(指数|afi|深度)|股骨长|胎儿体重|胎盘成熟度"
    r"|^([lr][av]|ao|m?pa|pasp|(ivs|lvid|lvpw)[ds]?|e[ds]v|sv|co|ivrt|dt|e/[ae].?)$"
)
_PICTURE = (
    "([心脑肌]电图?|^电图|心动图|ct[av]?|mr[aiu]?|dr|tcd|x[线光]?片?|[线光位平r椎胸盆点拍摄]片"
    "|[正侧斜]位|[b彩心]超|超[声生]|多普勒|造影|钡[餐透]|[胸腹]透视?|三[维位](重建)?|核磁"
    "|共振|扫描|平扫|显像)(检查)?$"
)

# The types that a mention may have been given, a pattern in it, and its right type, if any.
_CORRECTIONS = [
    (types, re.compile(pattern, re.IGNORECASE), right)
    for types, pattern, right in (
        ({"lab_test", "imaging", "procedure"}, _SIGN, "exam"),
        ({"lab_test"}, _DIMENSION, "exam"),
        ({"disease"}, "^.{0,2}(克|巴|巴[彬宾]斯基)氏[症征]$", "exam"),
        ({"disease"}, "^窦性心律$", None),
        ({"procedure"}, "^[^术]*" + _PICTURE, "imaging"),
        ({"procedure"}, "^[^术]*(检查|检测|测定|[试实]验|项|镜|麻|麻醉|(练习|锻炼|推拿))$", None),
    )
]


@cache
def right_type(mention: str, given: str) -> str | None:
    for types, pattern, right in _CORRECTIONS:
        if given in types and pattern.search(mention):
            return right
    return given


def corrected(example: Example) -> Example:
    text, labels = example
    typed = [(label, right_type(text[label.start : label.end], label.type)) for label in labels]
    kept = [label for label, name in typed if name == label.type]
    for (start, end, given), name in typed:
        # An exam shares its layer with symptoms and treatments, and may be labelled already.
        taken = name == "exam" and any(
            x.type in {"exam", "symptom", "treatment"} and x.start < end and start < x.end
            for x in kept
        )
        if name and name != given and not taken:
            kept.append(Label(start, end, name))
    return Example(text, sorted(kept))

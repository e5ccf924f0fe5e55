"""The wordings with which a case, a later visit or a comment begins."""

from medner.rules.lazy import deferred
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS

_NUMBER = f"[{NUMERALS}\\d]{{1,4}}"
_WORD = "[^。,:()\\n ]"
_IN_NAME = "[^。,:()\\n 以为之者也曰云其用不而则治疗病证症脉煎服药剂千]"
_SURNAME = "(?:{surnames}|某)"
_PERSON = "(?:{patients}|人)"
_ONE = f"一(?![切方法名云曰论治种等经日月时旦岁钱两分服剂凡以则为是面{NUMERALS}])"
AGE = (
    f"(?P<years>{_NUMBER}|周|两)余?[岁龄](?![以已]?[上下前后])"
    f"|年[逾近已届方甫约将及过才仅未]{{0,2}}(?P<about>{_NUMBER})(?![月日次发年度{NUMERALS}])(?P<tens>旬)?"
    f"|(?P<decades>[{NUMERALS}]十)有(?P<more>[{NUMERALS}])"
)
# 一妇人, 一膏粱之人. But 一人之身 is no patient, nor is 一老妪见之.
_SOMEONE = (
    f"{_ONE}(?<![万不每同第十唯惟如此其之若或凡是非为止产生得]一)"
    f"(?:[^。,\\n ()之]{{0,4}}?{_PERSON}|{_WORD}{{2,3}}之人)(?![之参中身为而见过曰云教传授令谓])"
)
_NAME = f"{{surnames.plain}}{_IN_NAME}{{1,3}}"
# The three ways to introduce a patient in a story, from the plainest
_PLAIN = (
    _SOMEONE,
    f"[余予愚曾尝又昔]治{_ONE}|^[余予][久素偶忽]?患",  # 余治一暑湿证
    f"有{_PERSON}(?:[患病年于]|$)|^[曾昔尝近]?有人",
    "^.{0,6}?{surnames}(?:[姓某×]|氏{patients})|^.{0,8}?某姓",  # 常州伍某, 黄氏妇
    f"^.{{0,6}}?{_NAME}(?:,?患(?!者)|[之乃令]{{patients}}[,。患病])",  # 周子朝患…, 胡产祥之妻
    f"^一(?:{_NAME}[,。]|..之{{patients}})",  # 一蔡爱山, 一稳婆之女
    f"^(?:{_IN_NAME}{{2,4}}|又)治{_IN_NAME}{{0,4}}{_NAME}(?:[,。]|$)",  # 李士材治兵尊高元圃
    f"^{_NAME}治{_WORD}{{0,8}}{{patients}}[,。]",  # 张路玉治太学夫人
    f"^{_IN_NAME}{{3,8}}[,。]年[逾近已]?[{NUMERALS}]{{1,3}}[余岁旬,。]",  # 县尉白云生,年六十余
    f"^(?:.{{0,12}}?{_SURNAME}|{{relatives.own}}|患者|[男女]性?,).{{0,14}}?(?:{AGE}|{{ages}})",
)
# Those that open a case even in the middle of a paragraph
_NEWCOMER = (
    f"{_IN_NAME}{{0,4}}?[余予愚曾尝又昔]治{_ONE}",
    f"{_IN_NAME}{{0,4}}?{_NAME}(?:[之乃令]{{patients}})?[,。]?(?:[素久忽偶]?患(?![者处])|{AGE})",
)
_NAMED = (
    f".{{0,16}}?{_SURNAME}{_WORD}{{0,2}}(?:{{ranks}}|{{relatives.anothers}}{{patients}})",  # 杨进士
    f"{_IN_NAME}{{1,5}}?(?:[内夫孺宜安恭]人|之内|[乃令]{{patients}})",  # 虚山内人
    f"{_IN_NAME}{{0,4}}?{{surnames.plain}}生",  # 马生
    f".{{0,4}}?(?<!千)(?:{_NAME}|{_SURNAME}){{patients}}(?![立《之方草集书医本])",  # 程松逸兄
    f".{{0,4}}?(?:{{ranks}}|.治|友人?|儒者){_SURNAME}",  # 秀才刘允功
    f".?{{ranks}}{_WORD}{{2,3}}(?:[,。]|$)",  # and with a rare surname
    "{relatives.own}{1,2}.?{patients}",  # 先母, 予族侄
    f"又?治?{_ONE}{_WORD}{{1,3}}[,。患病]",  # 一星士
    # Anybody who falls ill, but for a kind of patient or a season: 柴完我,久患
    f"(?!{{patients}}|病?人|.{{0,2}}[春夏秋冬]|[今近]世){_IN_NAME}{{2,10}}"
    "[, ]{0,2}[素久忽偶骤]?患(?![者处也])",
)
# 朱少湖,仲冬夜…; 丙辰春初; 余在吴江
_HINTED = (
    f"{_IN_NAME}{{0,4}}?{_NAME}(?:[,。患病素因亦屡]|$)"
    f"|{_WORD}{{0,3}}[甲乙丙丁戊己庚辛壬癸][子丑寅卯辰巳午未申酉戌亥]|[余予][在于昔尝曾往]"
)
# 汪(五八), 王右, 刘 痰火, 安昌娄 阳不交阴, 陈小孩(二月)
_HEADER = (
    f"(?:[㐀-鿿]{{2,3}}? ?(?={_SURNAME} ))?(?:{_SURNAME}|僧)"
    r"(?:(?:[左右某姓幼]|{patients}|小孩)?(?:\([^()、]{1,14}\)| (?!\())|[左右氏姓妪翁媪某][,。\n])"
    r"|[㐀-鿿](?:[左右氏](?:\([^()、]{1,14}\)| )|\([^()]{0,12}岁[^()]{0,6}\))"
)
# In a casebook, also 安昌相 心惕, and 堂伯兄 饮火酒
ANY_HEADER = deferred(r"[㐀-鿿]{1,4}(?: (?=[㐀-鿿]{2,}[,。 ])|\([^()]{0,8}[岁十廿][^()]{0,3}\))")
# What stands before the case itself: 沈尧封曰:, 〔薛〕, 治验, 例3.
PREFACE = deferred(
    "(?:[〔【][^〕】]{1,5}[〕】]:?|[^。,\\n]{1,9}?(?:[曰云按][:,。]|》[载云曰记])|治验:?"
    f"|(?:病?[案例])?[(]?{_NUMBER}[ 、.:)] ?|○){{0,3}}"
)

NUMBERED_VISIT = f"(?:[次翌明]日,?)?(?:第?(?P<number>[{NUMERALS}]{{1,3}})次?|再|复|覆|次|又)诊"
_DATE = (
    f"(?:[㐀-鿿]{{0,3}}年|[㐀-鿿]{{2}}(?=.{{1,2}}月))?(?:闰?[{NUMERALS}正腊冬]{{1,2}}月)?"
    f"(?:初[{NUMERALS}]日?|[{NUMERALS}]{{1,3}}日)"
)
# 二诊; 又 脉如前; 五月初六日 泄止
LATER_VISIT = deferred(
    f"[(【〔]?(?:\\d[\\d年月日]{{2,10}},?)?{NUMBERED_VISIT}(?![之其视])"
    f"|(?P<bare>(?:又|复方?)[ (\\n]|(?P<also>又[,。:])|{_DATE}[ (\\n]|次日 )"
)
# How a record that names nobody goes on from an earlier one
SEQUEL = deferred("又|昨|前[方投进用日议拟]|[连叠迭]?[进投服]|药后|接服|再|诊后")
COMMENT = deferred("[㐀-鿿]{0,3}(?<![脉重轻])按(?![之其脉])|[【〔]|或[问曰]|门人问")


class Wordings:
    def __init__(self, rules: RulePack) -> None:
        self.someone, self.header = rules.regex(_SOMEONE), rules.regex(_HEADER)
        self.plain, self.named = (rules.regex("|".join(some)) for some in (_PLAIN, _NAMED))
        self.hinted, self.theory = rules.regex(_HINTED), rules.regex("{case_words.theory}")
        self.newcomer = rules.regex("|".join(_NEWCOMER))
        self.plan = rules.regex("{case_words.plans}")
        self.casebook = rules.regex("{case_words.casebooks}")

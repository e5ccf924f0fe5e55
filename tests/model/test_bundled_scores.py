"""Floors under the bundled models' scores, on texts that they have not learned."""

import pytest

import medner
from medner.training.bundled.labels import from_marks, invented_notes
from medner.training.bundled.material import only
from medner.training.bundled.variations import unpunctuated
from medner.training.evaluation import compare
from medner.training.examples import Corpus

CLASSICS = [
    from_marks(marked).example
    for marked in (
        "一妇年四十，患[消渴|d]，[口干|s][引饮|s]，[小便频数|s]，[脉细数|p]，[舌红|t][少苔|t]。"
        "此[肾阴亏虚|z]，得之[房劳|c]。与[六味地黄丸|f]加[麦冬|h]、[五味子|h]，以[滋阴|e][生津|e]。",
        "[中风|d]，[半身不遂|s]，[口眼歪斜|s]，[语言謇涩|s]者，[小续命汤|f]主之。"
        "灸[百会|a]、[曲池|a]、[足三里|a]各七壮。",
        "[伤寒|d]五日，[往来寒热|s]，[胸胁苦满|s]，[不欲食|s]，[脉弦|p]，宜[小柴胡汤|f]。"
        "若[心下痞|s]而[恶寒|s]者，改用[附子泻心汤|f]。",
        "[黄连|h]味苦性寒，能[清热|e][燥湿|e]，[泻火|e][解毒|e]。治[痢疾|d]，[目赤|s]，[口疮|d]。"
        "[脾胃虚寒|z]者忌之。",
        "治小儿[泄泻|d]，[腹胀|s]，[面黄|s]，因[饮食不节|c]，[脾虚|z]所致。"
        "[焦白术|h]三钱，[茯苓|h]二钱，[炙甘草|h]五分，[陈皮|h]一钱。上为末，空心服。",
        "某，[风寒|c]外束，[咳嗽|s][痰多|s]，[头痛|s][无汗|s]，[苔薄白|t]，[脉浮紧|p]。"
        "法当[解表|e][散寒|e]。[麻黄|h]、[杏仁|h]、[桂枝|h]、[半夏|h]。",
    )
]


@pytest.mark.parametrize(("change", "floor"), [(lambda example: example, 92), (unpunctuated, 88)])
def test_tcm_on_classical_text(change, floor):
    corpus = Corpus.of("classics", map(change, CLASSICS))
    assert compare(corpus, medner.load(profile="tcm", device="cpu")).score().f1 > floor


def test_emr_on_specialties_that_it_has_not_learned():
    types = frozenset({"disease", "symptom", "drug", "procedure", "lab_test"})
    notes = Corpus("notes", [only(note.example, types) for note in invented_notes("dev")], types)
    score = compare(notes, medner.load(device="cpu")).score(strict=False)
    assert min(score.precision, score.recall) > 85

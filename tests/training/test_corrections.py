import pytest

from medner.training.bundled.corrections import corrected, right_type
from medner.training.examples import Example, Label


@pytest.mark.parametrize(
    ("mention", "given", "right"),
    [
        ("左侧巴氏征", "lab_test", "exam"),
        ("直腿抬高试验", "procedure", "exam"),
        ("心肺听诊", "imaging", "exam"),
        ("LVIDd", "lab_test", "exam"),
        ("动态心电图", "procedure", "imaging"),
        ("腰麻", "procedure", None),
        ("窦性心律", "disease", None),
        ("肾病综合征", "disease", "disease"),
        ("窦性心律不齐", "disease", "disease"),
        ("尿妊娠试验", "lab_test", "lab_test"),
        ("骨折手法复位", "procedure", "procedure"),
        ("胆囊切除术+胆道造影", "procedure", "procedure"),
    ],
)
def test_a_mention_gets_its_right_type(mention, given, right):
    assert right_type(mention, given) == right


def test_an_exam_is_added_only_where_its_layer_is_free():
    labels = [Label(0, 3, "lab_test"), Label(0, 3, "exam"), Label(6, 9, "lab_test")]
    assert corrected(Example("肌张力正常，巴氏征阴性", labels)).labels == [
        Label(0, 3, "exam"),
        Label(6, 9, "exam"),
    ]

import json

from medner.training.unsure import main

PLAIN, STRANGE = "患者无发热，无咳嗽，无恶心、呕吐。", "鳃弓褶皱瓣袢征伴蹼翳囊鞘化嵌灶。"


def test_the_least_sure_passage_is_printed(tmp_path, capsys):
    for name, text in (("a.txt", PLAIN), ("b.txt", STRANGE)):
        (tmp_path / name).write_text(text, "utf-8")
    main(["emr", str(tmp_path), "--characters", "5"])
    assert json.loads(capsys.readouterr().out) == {"text": STRANGE}

import runpy
import shutil
import sys
from pathlib import Path

import pytest

from medner.job import load_job
from tests.runs import rows, write

PIPELINES = Path(__file__).parents[2] / "pipelines"


def run_program(name, config, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, str(config)])
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(str(PIPELINES / f"{name}.py"), run_name="__main__")
    return ended.value.code


def test_emr_nightly(tmp_path, monkeypatch):
    config = (PIPELINES / "emr_nightly.toml").read_text("utf-8").replace('"/srv/', '"')
    job = load_job(write(tmp_path / "job.toml", config))
    assert run_program("emr_nightly", tmp_path / "job.toml", monkeypatch) == 2
    record = {"文书编号": "0017", "患者编号": "P1", "修改时间": "2024-05-01"}
    record |= {"主诉": "咳嗽3天。", "现病史": "伴发热。", "既往史": "否认高血压。"}
    write(Path(job.inputs[0], "export.csv"), [record])
    assert run_program("emr_nightly", tmp_path / "job.toml", monkeypatch) == 0
    assert [row["record_id"] for row in rows(Path(job.out), "documents")] == ["0017"]
    assert "高血压" in {row["mention"] for row in rows(Path(job.out), "entities")}


def test_tcm_classics(tmp_path, monkeypatch, capsys):
    config = shutil.copy(PIPELINES / "tcm_classics.toml", tmp_path)
    write(tmp_path / "books" / "方书.txt", "桂枝汤方：桂枝三两，芍药三两，甘草二两。")
    assert run_program("tcm_classics", config, monkeypatch) == 0
    assert "甘草" in capsys.readouterr().out

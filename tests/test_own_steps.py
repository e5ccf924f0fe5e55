import pytest

import medner
from medner.errors import MednerError, UsageError
from medner.job import load_job
from medner.model.saved import BUNDLED_MODELS
from medner.stages import Run
from medner.stages.extraction import extract
from tests.runs import rows, write

STEP = "def only(batch):\n    return batch.keep(batch.are({!r}))\n"
JOB = 'inputs = "a.txt"\nout = "out"\n[[steps]]\nfunction = "mine.py:only"\nversion = {}\n'


def test_a_job_files_step_is_applied_and_its_version_decides_a_rerun(tmp_path):
    write(tmp_path / "a.txt", "咳嗽3天，否认高血压。")

    def night(kept, version):
        write(tmp_path / "mine.py", STEP.format(kept))
        with Run(load_job(write(tmp_path / "job.toml", JOB.format(version)))) as run:
            extract(run)
        return run.counts.done, [row["mention"] for row in rows(tmp_path / "out", "entities")]

    assert night("disease", 1) == (1, ["高血压"])
    assert night("disease", 1) == (0, ["高血压"])
    assert night("symptom", 2) == (1, ["咳嗽"])


def test_a_step_after_the_links_keeps_all_in_line():
    step = medner.OwnStep(lambda batch: batch.keep(batch.are("disease")), after="link")
    (row,) = medner.load(steps=[step])("咳嗽3天，否认高血压。")["entities"].to_pylist()
    assert (row["mention"], row["assertion"]) == ("高血压", "absent")
    assert row["concept_id"]


def test_a_step_that_cannot_be_loaded_or_returns_nothing_is_named():
    with pytest.raises(UsageError, match=r"Can't load the step missing\.py:step"):
        medner.load(steps=[medner.OwnStep("missing.py:step")])
    with pytest.raises(MednerError, match="print must return a batch"):
        medner.load(steps=[print])("咳嗽")


def test_a_model_for_notes_leaves_the_classics_to_the_bundled_one():
    texts = ["太阳病，头痛发热，桂枝汤主之。"]
    own = medner.load({"emr": BUNDLED_MODELS / "emr"})(texts)["entities"]
    assert own == medner.load()(texts)["entities"]
    with pytest.raises(UsageError, match="one each of emr=DIR and tcm=DIR"):
        load_job(inputs="a", out="b", model=["emr=a", "b"]).settings  # noqa: B018

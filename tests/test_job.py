from pathlib import Path

import pytest

from medner.errors import UsageError
from medner.job import load_job


def job_file(folder, content):
    (folder / "job.toml").write_text(content, "utf-8-sig")
    return folder / "job.toml"


def test_paths_in_a_job_file_are_relative_to_it(tmp_path):
    content = 'inputs = ["notes", "s3://b/n"]\nout = "/out"\nontology = "icd.tsv"'
    job = load_job(job_file(tmp_path, content))
    assert (job.inputs, job.out) == ((f"{tmp_path}/notes", "s3://b/n"), "/out")
    assert job.settings.ontology == (Path(tmp_path, "icd.tsv"),)


def test_options_override_the_file(tmp_path):
    content = 'inputs = "a"\nout = "b"\ntext-column = "现病史"\nworkers = 4'
    job = load_job(job_file(tmp_path, content), workers=1)
    assert (job.text_column, job.workers) == (("现病史",), 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("worker = 2", "'worker' is not an option"),
        ("workers = 0", "workers = 0"),
        ('profile = "EMR2"', "'auto', 'emr' or 'tcm'"),
        ('append = true\nkey = "id"', "exclude each other"),
        ("append = true\nprune = true", "choose one"),
        ("out = ", "TOML"),
    ],
)
def test_a_wrong_job_file_is_explained(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        load_job(job_file(tmp_path, content), inputs=["a"], out="b")

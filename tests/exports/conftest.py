import re
from pathlib import Path

import pytest

from tests.exports.outputs import sample_rows


@pytest.fixture(scope="session")
def output(tmp_path_factory):
    # A name that a glob, a Hive partition or an SQL string would misread.
    return sample_rows().write(tmp_path_factory.mktemp("runs") / "date=it's [1]")


@pytest.fixture(scope="session")
def documented():
    """The code blocks of one language in the manual."""
    page = (Path(__file__).parents[2] / "docs" / "exports.md").read_text("utf-8")
    return lambda language: re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)

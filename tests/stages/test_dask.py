"""The job on a real Dask scheduler and two workers, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.runs import tables, wait_for, write

LAUNCH = Path(__file__).parents[2] / "pipelines" / "launch.sh"

# The first worker to finish a part dies just after saving its files, before the receipt.
DIE_ONCE = """
import os, pathlib
from medner.tables.parts import PartWriter
save = PartWriter.save
def save_and_die(self, storage, folder, name):
    save(self, storage, folder, name)
    if "entities" in self.rows:
        try:
            pathlib.Path({marker!r}).touch(exist_ok=False)
        except FileExistsError:
            return
        os.kill(os.getpid(), 9)
def dask_setup(worker):
    PartWriter.save = save_and_die
"""


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the workers' processes."""
    with ExitStack() as stack:

        def start(*arguments):
            options = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
            process = subprocess.Popen([sys.executable, "-m", "dask", *arguments, *options])
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        found = tmp_path / "scheduler.json"
        start("scheduler", "--port=0", f"--scheduler-file={found}")
        wait_for(lambda: found.exists() and found.read_text().rstrip().endswith("}"))
        address = json.loads(found.read_text())["address"]
        (tmp_path / "die_once.py").write_text(DIE_ONCE.format(marker=f"{tmp_path}/died"))
        options = ["--nthreads=1", "--no-nanny", f"--local-directory={tmp_path}"]
        preload = f"--preload={tmp_path}/die_once.py"
        yield address, [start("worker", address, *options, preload) for _ in range(2)]


def test_dask_gives_the_local_rows_although_a_worker_dies(
    large_archive, clean_tables, cluster, tmp_path
):
    address, workers = cluster
    job = write(tmp_path / "job.toml", f'inputs = "{large_archive}"\nout = "out"')
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"SCHEDULER": address, "PATH": path}
    subprocess.run(["sh", LAUNCH, "dask", job], env=environment, check=True, timeout=300)
    assert {worker.poll() for worker in workers} == {-9, None}
    assert tables(tmp_path / "out") == clean_tables

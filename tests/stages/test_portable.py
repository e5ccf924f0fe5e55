"""The job on Beam's portable job server, with a pool of workers as Flink and Spark use one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs import notes, run, tables, write

LAUNCH = Path(__file__).parents[2] / "pipelines" / "launch.sh"
# Beam's servers listen on every interface, so they get a network that has only its own loopback.
ISOLATED = ["unshare", "--net", "--map-root-user"]

SESSION = """
import fcntl, json, socket, struct, subprocess, sys, time

with socket.socket() as handle:  # As `ip link set lo up` does.
    fcntl.ioctl(handle, 0x8914, struct.pack("16sH22x", b"lo", 0x41))
servers = {
    "apache_beam.runners.portability.local_job_service_main": ("--port", 8099),
    "apache_beam.runners.worker.worker_pool_main": ("--service_port", 50000),
}
quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
started = [
    subprocess.Popen([sys.executable, "-m", name, f"{flag}={port}"], **quiet)
    for name, (flag, port) in servers.items()
]
try:
    for server, (_, port) in zip(started, servers.values()):
        while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
            time.sleep(0.1)
    commands = [["sh", sys.argv[1], "spark", job] for job in sys.argv[2:]]
    runs = [subprocess.run(c, capture_output=True, text=True, timeout=300) for c in commands]
finally:
    for server in started:
        server.kill()
print(json.dumps([(run.returncode, run.stderr) for run in runs]))
"""


def can_isolate():
    return shutil.which("unshare") and subprocess.run([*ISOLATED, "true"]).returncode == 0


@pytest.mark.skipif(not can_isolate(), reason="needs a network namespace")
def test_the_job_server_gives_the_local_rows_and_the_local_errors(tmp_path):
    archive = write(tmp_path / "notes.csv", notes(range(5)))
    run(archive, tmp_path / "local")
    options = 'inputs = "notes.csv"\nout = "out"\n'
    jobs = [
        write(tmp_path / "wrong.toml", f'{options}text_column = "body"'),
        write(tmp_path / "job.toml", options),
    ]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    settings = {"SPARK_JOB_SERVER": "localhost:8099", "PATH": path, "no_proxy": "*"}
    session = [*ISOLATED, sys.executable, "-c", SESSION, LAUNCH, *jobs]
    wrong, right = json.loads(subprocess.check_output(session, env=os.environ | settings))
    assert wrong[0] == 2, wrong[1]
    assert wrong[1].splitlines()[-1].startswith(f"medner run: {archive}: --text-column body")
    assert "Traceback" not in wrong[1]
    assert right[0] == 0, right[1]
    assert tables(tmp_path / "out") == tables(tmp_path / "local")

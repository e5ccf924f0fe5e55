"""Timing whole processes."""

import os
import subprocess
import sys
from time import perf_counter
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    """Of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_megabytes:,.0f} MB"


def timed(module: str, *arguments: str, cores: int | None = None) -> Timing:
    """Run a Python module, pinned to so many cores."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    # A fresh launcher in between keeps this process's own memory out of the child's peak.
    command = [sys.executable, __file__, ",".join(map(str, allowed)), module, *arguments]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Timing(*map(float, report.split()))


if __name__ == "__main__":
    os.sched_setaffinity(0, map(int, sys.argv[1].split(",")))
    started = perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", *sys.argv[2:]], stdout=subprocess.DEVNULL
    ) as child:
        _, status, usage = os.wait4(child.pid, 0)
    print(perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
    sys.exit(os.waitstatus_to_exitcode(status))

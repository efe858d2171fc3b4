import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tests.monitor.running import ENVIRONMENT

ROUNDS = 5


class Figure(NamedTuple):
    work: str
    measured: str
    baseline: str = ""
    goal: str = ""
    met: bool | None = None


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def cost_of(command: Sequence[str], folder: Path) -> Cost:
    """Of a whole process, start-up included. Its output is left in the folder."""
    with (folder / "output").open("wb") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} ended with status {process.returncode}.")
    return Cost(seconds, usage.ru_maxrss / 1024)

"""Runs a command with its output in a file, since the Task Scheduler keeps none.

python -m monitor.service.windowless LOG run --config PATH
"""

import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

from monitor.cli import main

LARGEST_LOG = 5_000_000

if __name__ == "__main__":
    log = Path(sys.argv.pop(1))
    with suppress(OSError):
        if log.stat().st_size > LARGEST_LOG:
            log.replace(log.with_suffix(".old.log"))
    with (
        log.open("a", buffering=1, encoding="utf-8") as file,
        redirect_stdout(file),
        redirect_stderr(file),
    ):
        main()

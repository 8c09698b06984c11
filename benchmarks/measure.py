"""Run a command alone, and measure it from outside."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEQCAST = Path(sys.executable).with_name("seqcast")


def measure(*command, cwd=None):
    """Wall seconds and peak memory in MB."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdout=output, stderr=output, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(output.read().decode(errors="replace")[-2000:])
    return seconds, usage.ru_maxrss / 1024


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))

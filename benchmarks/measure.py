"""Run a command alone, and measure it from outside."""

import resource
import subprocess
import sys
import time
from pathlib import Path

SEQCAST = Path(sys.executable).with_name("seqcast")


def measure(*command, cwd=None):
    """Wall seconds and peak memory in MB. A child starts at its parent's peak, so a small process is put between."""
    done = subprocess.run([sys.executable, __file__, *map(str, command)], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return tuple(map(float, done.stdout.split()))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


if __name__ == "__main__":
    started = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10))

"""Wall-clock timing, on Linux or macOS."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

COMMAND = (sys.executable, "-m", "fpad_bench")


class Process(NamedTuple):
    seconds: float
    peak_mib: float
    output: str


def timed(call: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The best time, and the last answer."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - began)
    return min(times), answer


def process(*words: object, repeats: int = 1, **environment: object) -> Process:
    """The fastest of some runs of a command, which must succeed."""
    command = [sys.executable, __file__, *map(str, words)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    reports = (subprocess.check_output(command, env=variables) for _ in range(repeats))
    return min(Process(*json.loads(report)) for report in reports)


# A child's peak memory starts at its parent's, so a small process stands in between.
if __name__ == "__main__":
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    seconds, child = timed(lambda: subprocess.run(sys.argv[1:], **pipes))
    assert child.returncode == 0, child.stdout
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(
        json.dumps([seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), child.stdout])
    )

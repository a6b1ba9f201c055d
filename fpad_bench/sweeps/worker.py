"""Runs that share a model, in a process of their own.

A crash then costs one run, and no two runs share a random generator or a GPU context, whether the
caller is a local thread or a Dask worker.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.runs.job import prepare
from fpad_bench.runs.run import execute
from fpad_bench.runs.spec import RunSpec

_ENDED = "\0ended "
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_PASSED_ON = ("FPAD_BENCH_DATA", "FPAD_BENCH_CACHE")


class Order(NamedTuple):
    name: str
    spec: RunSpec
    path: Path


class Workplace(NamedTuple):
    """What a worker on another machine needs to read paths as the caller does."""

    out: Path
    folder: Path
    environment: dict[str, str]

    @classmethod
    def here(cls, out: Path) -> "Workplace":
        return cls(out, Path.cwd(), {k: v for k, v in os.environ.items() if k in _PASSED_ON})


def run_group(orders: list[Order], place: Workplace) -> dict[Path, str]:
    """Each run's error, or "" for none."""
    errors: dict[Path, str] = {}
    while left := [order for order in orders if order.path not in errors]:
        with subprocess.Popen(
            [sys.executable, "-u", "-m", __spec__.name],
            cwd=place.folder,
            env=_ONE_THREAD | os.environ | place.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as child:
            assert child.stdin and child.stdout
            with suppress(BrokenPipeError):
                child.stdin.write(pickle.dumps((left, place.out)))
                child.stdin.flush()
            for line in child.stdout:
                text, ended, error = line.decode(errors="replace").rstrip("\r\n").partition(_ENDED)
                if text:
                    note(f"  {left[0].name}: {text}" if left else text)
                if ended:
                    errors[left.pop(0).path] = error
            child.wait()
        if left:
            errors[left[0].path] = f"Its process died, with status {child.returncode}."
    return errors


def _carry_out(order: Order, out: Path) -> str:
    try:
        if not order.path.exists():
            job = prepare(order.spec)
            if job.path(out) != order.path:
                return "The data, code or libraries are not those that the plan was made with."
            execute(job, out)
    except (UserError, OSError) as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    return ""


def _end_with_the_caller() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _serve() -> None:
    orders, out = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_caller, daemon=True).start()
    for order in orders:
        note(_ENDED + " ".join(_carry_out(order, out).split()))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _serve()

"""A sweep's runs on a Dask cluster."""

import multiprocessing
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.sweeps.worker import CallerPaths, Endings, Group, Worker

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1


def run_on_cluster(groups: list[Group], paths: CallerPaths, scheduler: str) -> Iterator[Endings]:
    try:
        from distributed import Client, wait
    except ImportError as error:
        raise UserError("--scheduler needs Dask: pip install distributed.") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client, client.as_current():
        had_workers = bool(client.nthreads())
        if not had_workers:
            note("Waiting for a worker to join.")
        tasks = {client.submit(partial(_run_group, one, paths), pure=False): one for one in groups}
        while tasks:
            with suppress(TimeoutError):
                wait(list(tasks), _POLL_SECONDS, return_when="FIRST_COMPLETED")
            for task in [task for task in tasks if task.done()]:
                group = tasks.pop(task)
                try:
                    yield task.result()
                except Exception as error:
                    yield {planned.plan_id: f"{type(error).__name__}: {error}" for planned in group}
            has_workers = bool(tasks and client.nthreads())
            if tasks and had_workers and not has_workers:
                note(
                    f"The cluster has lost all its workers, with {sum(map(len, tasks.values())):,} "
                    "run(s) left. Waiting for another; or stop, and resume with the same command."
                )
            had_workers = has_workers


def _run_group(group: Group, paths: CallerPaths) -> Endings:
    # Dask's workers are daemons, which may start no process. Ours ends with its parent anyway.
    multiprocessing.current_process().daemon = False
    worker = Worker(paths)
    try:
        return worker.run_group(group)
    finally:
        worker.stop()

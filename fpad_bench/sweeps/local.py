"""A sweep's runs on this machine."""

from collections.abc import Iterator
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue

from fpad_bench.backbones.gpus import visible_gpus
from fpad_bench.methods.registry import BUILT_IN
from fpad_bench.sweeps.worker import CallerPaths, Endings, Group, Worker


def run_locally(groups: list[Group], paths: CallerPaths, jobs: int) -> Iterator[Endings]:
    jobs = min(jobs, len(groups))
    workers = [Worker(paths, gpu, jobs) for gpu in gpus_for(groups, jobs)]
    free: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        free.put(worker)

    def run_group(group: Group) -> Endings:
        worker = free.get()
        try:
            return worker.run_group(group)
        finally:
            free.put(worker)

    try:
        # Each thread only waits for a process. These threads, unlike an executor's, allow Ctrl-C.
        with ThreadPool(len(workers)) as threads:
            yield from threads.imap_unordered(run_group, groups)
    finally:
        for worker in workers:
            worker.stop()


def gpus_for(groups: list[Group], jobs: int) -> list[str | None]:
    """The jobs take the GPUs in turn, unless the plan itself names one."""
    specs = [planned.spec for group in groups for planned in group]
    # The built-in methods leave features on the CPU, and asking for GPUs imports torch.
    wanted = any(
        one.device == "cuda"
        or (one.device == "auto" and (one.backbone or one.model not in BUILT_IN))
        for one in specs
    )
    is_spread = jobs > 1 and wanted and not any(":" in one.device for one in specs)
    gpus = visible_gpus() if is_spread else []
    return [gpus[job % len(gpus)] if gpus else None for job in range(jobs)]

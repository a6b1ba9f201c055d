"""What a run would ask of its method, told before anything is trained or spent."""

import msgspec

from fpad_bench.runs.answer_store import stored_numbers
from fpad_bench.runs.job import Job
from fpad_bench.runs.testing import Tester
from fpad_bench.runs.training import untrained_method


class RunEstimate(msgspec.Struct):
    """`calls`, `frames` and `query_seconds` are for the episodes that are not `answered` yet.

    `frames` is None if the method does not say. `resumes` says whether answers will be kept.
    """

    split: str
    shots: int
    seed: int
    episodes: int
    answered: int
    calls: int
    frames: int | None
    query_seconds: float
    resumes: bool


def estimate(job: Job, anew: bool = False) -> RunEstimate:
    """With `anew`, as under --retrain, no stored answer counts."""
    episodes, source = job.workload.episodes, job.workload.inputs.source
    tester = Tester(untrained_method(job), episodes, source, job.novel_text)
    left = sorted(set(range(len(episodes))) - (set() if anew else stored_numbers(job)))
    costs = list(map(tester.cost, left))
    frames = [cost.frames for cost in costs if cost.frames is not None]
    return RunEstimate(
        split=job.workload.split.name,
        shots=episodes.spec.shots,
        seed=episodes.spec.seed,
        episodes=len(episodes),
        answered=len(episodes) - len(left),
        calls=sum(cost.calls for cost in costs),
        frames=sum(frames) if len(frames) == len(costs) else None,
        query_seconds=sum(source.duration(episodes.queries[number]) for number in left),
        resumes=job.answers_path is not None,
    )

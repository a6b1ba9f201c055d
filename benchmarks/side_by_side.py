"""Our speed beside a peer or a plainer way, in one run, with the answers compared.

python benchmarks/side_by_side.py DATA_ROOT [PART...]

DATA_ROOT needs ActivityNet 1.3's annotations.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import numpy as np
import peer
from timing import COMMAND, process, timed

from fpad_bench.metrics import bootstrap
from fpad_bench.metrics.detection import score_detections
from fpad_bench.metrics.episodes import match_episodes
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.protocol.episodes import draw_episodes
from fpad_bench.results.record import Record
from fpad_bench.runs.job import Job, prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.testing import Tester
from fpad_bench.runs.training import trained_method


def show(task: str, ours: float, other: str, theirs: float) -> None:
    print(f"| {task} | {ours:.3f} | {other} | {theirs:.3f} | {theirs / ours:.1f} |", flush=True)


def detections(work: Path) -> None:
    truth, found, score = inputs.detection_problem(4926)
    ten = THRESHOLDS[2:]
    ours, scores = timed(lambda: score_detections(truth, found, score, inputs.CLASSES, ten), 3)
    rows = peer.grouped(truth, truth.label), peer.grouped(found, found.label, score)
    theirs, ap = timed(lambda: peer.average_precisions(*rows, ten))
    assert np.allclose(ap.mean(axis=0), scores.map, atol=1e-9)
    show("score 4,926 videos × 100 detections, in memory", ours, "mmaction2", theirs)

    files = inputs.write_detection_files(work, 4926)
    words = ("score", "--annotations", files[0], "--predictions", files[1], "--json")
    command = process(*COMMAND, *words, "--tiou", ",".join(map(str, ten)), repeats=3)
    other = process(sys.executable, peer.__file__, *files)
    assert np.isclose(json.loads(command.output)["average_map"], float(other.output), atol=1e-9)
    show("the same, as a command on JSON files", command.seconds, "mmaction2", other.seconds)


def tester_of(job: Job) -> Tester:
    return Tester(trained_method(job)[0], job.workload.episodes, job.workload.inputs.source)


def compare_scoring(title: str, record: Record) -> float:
    """Gives the peer's time for episode mAP alone."""
    ours, metrics = timed(record.metrics, 3)
    truth, (found, score) = record.truth, record.predictions
    slots, seconds = np.arange(record.offered.size).reshape(record.offered.shape), []
    for ranking in (slots, record.offered):
        rows = [
            peer.grouped(side, ranking[side.video, side.label], values)
            for side, values in ((truth, None), (found, score))
        ]
        took, ap = timed(lambda rows=rows: peer.average_precisions(*rows, THRESHOLDS))
        seconds.append(took)
    # The peer leaves equal scores in row order, so the two differ a little.
    assert np.allclose(ap.mean(axis=0), metrics.pooled.map, atol=0.01)
    show(f"score 1,000 {title}, both metrics", ours, "mmaction2", sum(seconds))
    return seconds[0]


def resample(record: Record) -> None:
    matched = match_episodes(record.offered, record.truth, record.predictions)
    names, video = np.unique(record.queries, return_inverse=True)
    weights = bootstrap.resampling_weights(names.tolist())
    for replicates in (bootstrap.pooled_replicates, bootstrap.episode_replicates):
        replicates(matched, video, weights, THRESHOLDS.index(0.5))


def activitynet(work: Path) -> None:
    job = prepare(RunSpec(model="blind", dataset="activitynet13", shots=5))
    data, novel, episodes = job.workload.dataset, job.workload.split.novel, job.workload.episodes
    record = Record.of(episodes, tester_of(job).predict())
    once = compare_scoring("ActivityNet 1.3 episodes of `blind`", record)
    ours, _ = timed(lambda: draw_episodes(novel, data.test, data.training, episodes.spec).hashes, 3)
    show("make those 1,000 5-shot episodes", ours, "mmaction2's episode mAP", once)
    ours, _ = timed(lambda: resample(record), 3)
    show("bootstrap that run 1,000 times", ours, "mmaction2's episode mAP", once)


def thumos14(work: Path) -> None:
    tester = tester_of(prepare(RunSpec(model="fpad", dataset="thumos14", features="reference")))
    ours, predictions = timed(tester.predict)
    theirs, apart = timed(lambda: [tester.from_scratch(number) for number in range(1000)])
    found, score = predictions
    rows = np.column_stack([found.start, found.end, found.label, score])
    assert np.array_equal(np.concatenate(apart), rows)
    show("test `fpad` on 1,000 THUMOS14 episodes", ours, "each from scratch", theirs)
    record = Record.of(tester.episodes, predictions)
    once = compare_scoring("THUMOS14 episodes of `fpad`", record)
    ours, _ = timed(lambda: resample(record), 3)
    show("bootstrap that run 1,000 times", ours, "mmaction2's episode mAP", once)


def start(work: Path) -> None:
    pandas = process(sys.executable, "-c", "import pandas", repeats=5).seconds
    for word in ("--help", "list"):
        show(f"`{word}`", process(*COMMAND, word, repeats=5).seconds, "`import pandas`", pandas)


def sweep(work: Path) -> None:
    plan = work / "plan.toml"
    plan.write_text(
        'methods = "fpad"\ndatasets = "thumos14"\nfeatures = "reference"\nseeds = [0, 1, 2, 3]\n'
    )

    def seconds(jobs: int, *pinned: str) -> float:
        words = ("sweep", plan, "--jobs", jobs, "--out", work / f"results{jobs}")
        return process(*pinned, *COMMAND, *words, FPAD_BENCH_CACHE=work / f"cache{jobs}").seconds

    alone = seconds(1, "taskset", "--cpu-list", "0")
    show("sweep four `fpad` runs with `--jobs 2`", seconds(2), "one job on one core", alone)


def main(data: str, *chosen: str) -> None:
    print("| task | seconds | compared with | seconds | ratio |\n|---|---|---|---|---|")
    with TemporaryDirectory() as work:
        os.environ.update(FPAD_BENCH_DATA=data, FPAD_BENCH_CACHE=work)
        for part in (detections, activitynet, thumos14, start, sweep):
            if part.__name__ in chosen or not chosen:
                part(Path(work))


if __name__ == "__main__":
    main(*sys.argv[1:])

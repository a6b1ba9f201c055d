"""End-to-end F-PAD's paired lead in mAP@0.5 over the untrained baselines, in `demo`'s results.

python benchmarks/video_toy_lead.py fpad_demo/results
"""

import sys
from pathlib import Path

import numpy as np

from fpad_bench.metrics.intervals import Sample, estimate
from fpad_bench.runs.results import load_result


def sample(split: Path, method: str, metric: str) -> Sample:
    [result] = map(load_result, split.glob(f"{method}-*.json"))
    value = getattr(result.metrics, metric).at(0.5)
    return Sample(
        np.array([value]), result.analysis.replicates(metric)[None], result.analysis.videos
    )


def main(results: Path) -> None:
    splits = sorted((results / "toy").iterdir())
    for rival in ("blind", "sliding-window"):
        for metric in ("pooled", "episode"):
            leads = [sample(s, "fpad", metric).minus(sample(s, rival, metric)) for s in splits]
            parts = {split.name: [lead] for split, lead in zip(splits, leads, strict=True)}
            for name, part in (parts | {"both": leads}).items():
                lead = estimate(part)
                points = (100 * value for value in (lead.value, lead.low, lead.high))
                print(rival, metric, name, "{:+.1f} ({:.1f} to {:.1f})".format(*points))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

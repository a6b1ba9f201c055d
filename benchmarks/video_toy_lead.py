"""End-to-end F-PAD's paired lead on `toy`. No board shows it, since the inputs differ.

python benchmarks/video_toy_lead.py reports/toy
"""

import sys

from fpad_bench.metrics.intervals import estimate
from fpad_bench.report.collection import METRICS, find_runs, sample_of
from fpad_bench.report.tables import shown
from fpad_bench.results.result import Result


def main(folder: str) -> None:
    results = sorted((run.result for run in find_runs([folder])), key=lambda r: r.episodes.seed)

    def seeds(method: str, inputs: str) -> list[Result]:
        named = (one for one in results if one.method.name == method)
        return [one for one in named if not one.features or one.features.name == inputs]

    ours = seeds("fpad", "video through toy C3D")
    for rival in ("blind", "sliding-window"):
        theirs = seeds(rival, "demo-c3d")
        assert [one.episodes for one in ours] == [one.episodes for one in theirs]
        for metric in METRICS:
            lead = estimate([sample_of(ours, metric).minus(sample_of(theirs, metric))])
            print(f"fpad minus {rival}, {metric} mAP@0.5: {shown(lead)}")


if __name__ == "__main__":
    main(sys.argv[1])

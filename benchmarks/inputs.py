"""Seeded synthetic inputs of any size."""

from pathlib import Path

import msgspec
import numpy as np

from fpad_bench.common.files import write_bytes, write_json
from fpad_bench.metrics.segments import Floats, Segments

CLASSES = [f"class {number:03}" for number in range(200)]
DURATION = 120.0


def detection_problem(videos: int, seed: int = 7) -> tuple[Segments, Segments, Floats]:
    """Like ActivityNet: about 1.5 instances of one class a video, and 100 detections."""
    rng = np.random.default_rng(seed)
    counts, label = rng.geometric(1 / 1.5, videos), rng.integers(len(CLASSES), size=videos)
    video = np.repeat(np.arange(videos), counts)
    truth = Segments(
        video, label[video], *np.sort(rng.uniform(0, DURATION, (2, len(video))), axis=0)
    )
    video = np.repeat(np.arange(videos), 100)
    near = truth.take((counts.cumsum() - counts)[video] + rng.integers(counts[video]))
    times = np.array(near[2:]) + rng.normal(0, 0.5 * (near.end - near.start), (2, len(video)))
    guess = np.where(rng.random(len(video)) < 0.5, near.label, rng.choice(label, len(video)))
    return truth, Segments(video, guess, *np.sort(times, axis=0)), rng.random(len(video))


def write_detection_files(folder: Path, videos: int) -> tuple[Path, Path]:
    """In BSN's layout, which both evaluators read."""
    truth, found, score = detection_problem(videos)
    database = {
        f"v_{n:011}": {"duration_second": DURATION, "annotations": []} for n in range(videos)
    }
    results: dict[str, list] = {f"{n:011}": [] for n in range(videos)}
    for video, label, *segment in zip(*(column.tolist() for column in truth), strict=True):
        database[f"v_{video:011}"]["annotations"].append(
            {"segment": segment, "label": CLASSES[label]}
        )
    for video, label, *segment, value in zip(
        *(one.tolist() for one in (*found, score)), strict=True
    ):
        results[f"{video:011}"].append(
            {"segment": segment, "label": CLASSES[label], "score": value}
        )
    paths = folder / f"truth{videos}.json", folder / f"found{videos}.json"
    write_json(paths[0], database)
    write_bytes(paths[1], msgspec.json.encode({"results": results}))
    return paths

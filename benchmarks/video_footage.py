"""Real footage: UCF101 clips joined into untrimmed videos, X-CLIP features, and every method.

python benchmarks/video_footage.py UCF101_FOLDER WORK_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fpad_bench.common.files import write_json
from fpad_bench.common.hashing import key, shuffled
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.video.frames import Framing, frame_times, read_frames, video_duration
from fpad_bench.data.video.writing import write_video
from fpad_bench.report.timeline import TRUTH, Bar, draw_timeline
from fpad_bench.runs.run import run
from fpad_bench.splits.making import make_split, save_split
from fpad_bench.tools.detect import detect
from fpad_bench.tools.extract import extract

FPS, GROUPS, CLIPS_PER_VIDEO = 12, 10, 5
FRAMING = Framing(240, 320)


def opening(clip: Path) -> np.ndarray:
    """The clip's first 3 to 7 seconds."""
    seconds = min(video_duration(clip), 3 + key(clip.name) % 41 / 10)
    return read_frames(clip, frame_times(0, seconds, FPS), FRAMING)


def join(ucf101: Path, folder: Path) -> None:
    """A UCF101 group is one source video, so the subsets share no scene."""
    database = {}
    for group in range(1, GROUPS + 1):
        clips = {clip.parent.name: clip for clip in sorted(ucf101.glob(f"*/*_g{group:02}_*.avi"))}
        order = shuffled(clips, group)
        for first in range(0, len(order), CLIPS_PER_VIDEO):
            labels, name = order[first : first + CLIPS_PER_VIDEO], f"g{group:02}_{first}"
            parts = [opening(clips[label]) for label in labels]
            edges = (np.cumsum([0, *map(len, parts)]) / FPS).tolist()
            write_video(folder / "videos" / f"{name}.mp4", np.concatenate(parts), FPS)
            database[name] = {
                "subset": "training" if group <= GROUPS // 2 else "test",
                "duration": edges[-1],
                "annotations": [
                    {"label": label, "segment": edges[n : n + 2]} for n, label in enumerate(labels)
                ],
            }
    write_json(folder / "dataset.json", {"ties": False, "novel_classes": 5})
    write_json(folder / "annotations" / "joined.json", {"database": database})


def compare_methods(work: Path) -> None:
    """The videos are short, so the learned methods get buffers of 16 cells."""
    splits = [make_split("joined", seed=seed, root=work) for seed in (1, 2, 3)]
    print("mAP@0.5 in %, mean ± sample standard deviation over 3 splits: pooled, episode")
    for model in ("blind", "sliding-window", "cdc", "matching-network", "fpad", "dense"):
        learns = model not in ("blind", "sliding-window")
        options = {"data": work, "out": work / "results"}
        options["settings"] = {"buffer_cells": 16} if learns else {}
        paths = (save_split(split, root=work) for split in splits)
        results = [run(model, "joined", split=path, **options).result for path in paths]
        scores = 100 * np.array(
            [[r.metrics.pooled.at(0.5), r.metrics.episode.at(0.5)] for r in results]
        )
        cells = map("{:.1f} ± {:.1f}".format, scores.mean(axis=0), scores.std(axis=0, ddof=1))
        print(model, *cells, {result.leakage.status for result in results}, sep="  ", flush=True)


def detect_in_one(ucf101: Path, work: Path) -> None:
    """The first test video, with three examples each of three of its classes."""
    video = next(iter(load_dataset("joined", work).test.values()))
    labels = [one.label for one in video.instances[::2]]
    for label in labels:
        for clip in sorted((ucf101 / label).glob("*.avi"))[:3]:
            if not (example := work / "examples" / label / f"{clip.stem}.mp4").exists():
                write_video(example, opening(clip), FPS)
    found = detect(work / "joined" / "videos" / f"{video.id}.mp4", work / "examples")
    print(*video.instances, *found.segments, sep="\n")
    rows = [("truth", [Bar(start, end, TRUTH, label) for start, end, label in video.instances])]
    for label in labels:
        own = (one for one in found.segments if one.label == label)
        rows.append((label, [Bar(one.start, one.end, caption=f"{one.score:.2f}") for one in own]))
    figure = Figure(figsize=(10, 2.5), layout="constrained")
    draw_timeline(figure.subplots(), rows, found.duration)
    figure.savefig(work / "timeline.png")


def main(ucf101: Path, work: Path) -> None:
    if not (work / "joined" / "annotations").exists():
        join(ucf101, work / "joined")
    extract("joined", "xclip,stride=8", data=work)
    compare_methods(work)
    detect_in_one(ucf101, work)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

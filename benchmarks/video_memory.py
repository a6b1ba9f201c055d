"""Peak memory of `extract` and `detect` on a six-minute and a one-hour video, on Linux.

python benchmarks/video_memory.py WORK_FOLDER CHECKPOINT [MODEL]

CHECKPOINT is the one that `demo` pretrained, and MODEL an end-to-end one from `--save-model`.
"""

import os
import sys
from pathlib import Path

import numpy as np
from timing import COMMAND, process

from fpad_bench.common.files import write_json
from fpad_bench.data.toy.drawing import FPS, Act, draw
from fpad_bench.data.video.writing import write_video


def peak_mib(*words: object) -> float:
    return process(*COMMAND, *words).peak_mib


def main(work: Path, checkpoint: Path, model: Path | None = None) -> None:
    random = np.random.default_rng(0)
    os.environ["FPAD_BENCH_CACHE"] = str(work / "cache")
    write_video(work / "examples" / "1.mp4", draw([Act(0, 32, "Rising")], 32, random), FPS)
    for minutes in (6, 60):
        folder = work / f"minutes{minutes}"
        video = folder / "videos" / "long.mp4"
        scenes = (draw([Act(99, 32, "Rising")], 60 * FPS, random) for _ in range(minutes))
        enlarged = (frame.repeat(4, 0).repeat(4, 1) for scene in scenes for frame in scene)
        write_video(video, enlarged, FPS)
        rows = [{"segment": [12.4, 16.4], "label": "Rising"}]
        database = {
            name: {"subset": subset, "duration": 60 * minutes, "annotations": rows}
            for name, subset in (("long", "test"), ("absent", "training"))
        }
        write_json(folder / "annotations" / "long.json", {"database": database})
        detect = ("detect", video, "--examples", work / "examples", "--out", work)
        commands = {
            "extract": (
                "extract",
                "--dataset",
                folder.name,
                "--data",
                work,
                "--backbone",
                checkpoint,
            ),
            "detect": (*detect, "--backbone", checkpoint),
            **({"detect --model": (*detect, "--model", model)} if model else {}),
        }
        for name, words in commands.items():
            print(f"{minutes} minutes, {name}: {peak_mib(*words):.0f} MiB", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""Peak memory of `extract` and `detect` on a six-minute and a one-hour video, on Linux.

python benchmarks/video_memory.py
"""

import os
import tempfile
from pathlib import Path

import numpy as np
from timing import COMMAND, process

from fpad_bench.backbones.c3d import C3D
from fpad_bench.backbones.checkpoints import save_c3d
from fpad_bench.common.files import write_bytes
from fpad_bench.data.toy.drawing import FPS, Act, draw
from fpad_bench.data.video.frames import Framing
from fpad_bench.data.video.writing import write_video


def main(work: Path) -> None:
    random, backbone = np.random.default_rng(0), work / "c3d.safetensors"
    os.environ["FPAD_BENCH_CACHE"] = str(work / "cache")
    save_c3d(C3D(1 / 8, Framing(16, 16, 16), FPS), backbone)
    write_video(work / "examples" / "1.mp4", draw([Act(0, 32, "Rising")], 32, random), FPS)
    minute = draw([Act(99, 32, "Rising")], 60 * FPS, random).repeat(4, 1).repeat(4, 2)
    for minutes in (6, 60):
        folder = work / f"minutes{minutes}"
        video = folder / "videos" / "long.mp4"
        write_video(video, (frame for _ in range(minutes) for frame in minute), FPS)
        rows = b"video,start,end,label,subset\nlong,12,16,Rising,test\nabsent,0,4,Rising,training"
        write_bytes(folder / "annotations" / "long.csv", rows)
        for words in (
            ("extract", "--dataset", folder.name, "--data", work),
            ("detect", video, "--examples", work / "examples", "--out", work),
        ):
            peak = process(*COMMAND, *words, "--backbone", backbone).peak_mib
            print(f"{minutes} minutes, {words[0]}: {peak:.0f} MiB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

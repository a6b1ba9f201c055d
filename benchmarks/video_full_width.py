"""Full-width C3D F-PAD takes training steps on real THUMOS14 videos, with short buffers.

python benchmarks/video_full_width.py FOLDER [BACKBONE]

FOLDER holds videos, and annotations.json with each one's duration and segments.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch

from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.fpad.method import FPAD
from fpad_bench.methods.method import Setup
from fpad_bench.methods.parts.batches import training_episodes
from fpad_bench.protocol.sources.video import video_clip
from fpad_bench.protocol.views import TrainingSet, TrainingVideo

STEPS = 12
SHORT = {"steps": STEPS, "buffer_cells": 8, "train_shots": 1, "pretraining_share": 0}


class Logged(FPAD):
    def losses(self, batch, step):
        terms = super().losses(batch, step)
        print(f"step {step + 1}:", describe(terms), flush=True)
        return terms


def describe(terms):
    parts = [f"{name} {value.item():.3f}" for name, value in terms.items()]
    return f"{sum(terms.values()).item():.3f} ({', '.join(parts)})"


def training_set(folder: Path) -> TrainingSet:
    database = json.loads((folder / "annotations.json").read_text())
    classes = sorted({row["label"] for video in database.values() for row in video["annotations"]})
    videos = [
        TrainingVideo(
            video_clip(folder / f"{name}.mp4", 0, video["duration"]),
            np.array([row["segment"] for row in video["annotations"]]),
            np.array([classes.index(row["label"]) for row in video["annotations"]]),
        )
        for name, video in database.items()
    ]
    return TrainingSet(videos, len(classes), len(classes), 0)


def main(folder: str, backbone: str = "random-c3d") -> None:
    data = training_set(Path(folder))
    settings = settings_for(FPAD, "thumos14", SHORT, video=True)
    method = Logged(settings, Setup("auto", backbone=backbone))
    sampler = training_episodes(data, method.trunk.reader, settings)

    def probe(when: str) -> None:
        """Losses of single steps are noisy, so the same three later batches judge both ends."""
        for step in range(STEPS, STEPS + 3):
            torch.manual_seed(0)
            with torch.no_grad():
                print(when, describe(FPAD.losses(method, sampler[step].to(method.device), step)))

    probe("before:")
    began = time.process_time()
    method.train(data)
    print(f"{(time.process_time() - began) / STEPS:.1f} s of CPU a step")
    probe("after:")


if __name__ == "__main__":
    main(*sys.argv[1:])

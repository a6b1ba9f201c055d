"""A small synthetic data set of videos whose frames tell which class they show."""

import numpy as np
import torch

from fpad_bench.backbones.c3d import C3D
from fpad_bench.backbones.checkpoints import save_c3d
from fpad_bench.common.files import write_json
from fpad_bench.data.video.frames import Framing
from fpad_bench.data.video.writing import write_video
from fpad_bench.splits.split import Recipe, Split

COLOURS = {"red": (250, 0, 0), "green": (0, 250, 0), "blue": (0, 0, 250), "cyan": (0, 250, 250)}
BASE, NOVEL = ["green", "red"], ["blue", "cyan"]
FPS, DURATION = 8, 16
QUICK = {"steps": 4, "batch": 1, "buffer_cells": 8, "hidden": 8}


def film(path, instances, duration=DURATION):
    frames = np.full((duration * FPS, 16, 16, 3), 60, np.uint8)
    for start, end, label in instances:
        frames[start * FPS : end * FPS] = COLOURS[label]
    write_video(path, frames, FPS)
    return path


def write(root):
    """Gives the options with which `run` uses it. A novel instance lies between two base ones."""
    folder, database = root / "colours", {}
    for subset in ("training", "test"):
        for copy in range(4):
            name, base, novel = f"{subset}_{copy}", BASE[copy % 2], NOVEL[copy // 2]
            instances = [(2, 6, base), (6, 10, novel), (10, 13, base)]
            film(folder / "videos" / f"{name}.mp4", instances)
            rows = [{"segment": one[:2], "label": one[2]} for one in instances]
            database[name] = {"subset": subset, "duration": DURATION, "annotations": rows}
    write_json(folder / "annotations" / "colours.json", {"database": database})
    write_json(folder / "dataset.json", {"synthetic": True})
    split = Split(
        dataset="colours", name="own", base=BASE, novel=NOVEL, recipe=Recipe("imported", 0, 2)
    )
    write_json(root / "own.json", split.sealed())
    torch.manual_seed(0)
    save_c3d(C3D(1 / 8, Framing(16, 16, 16), FPS), root / "c3d.safetensors")
    return {
        "dataset": "colours",
        "data": root,
        "split": root / "own.json",
        "ways": 2,
        "episodes": 4,
        "backbone": str(root / "c3d.safetensors"),
    }

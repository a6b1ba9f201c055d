"""A small synthetic data set on disk, whose features tell where each row came from."""

import json

import numpy as np

from fpad_bench.common.files import write_json
from fpad_bench.splits.split import Recipe, Split

CLASSES = ["archery", "baking", "chess", "dancing", "fencing", "juggling", "knitting", "rowing"]
BASE, NOVEL = CLASSES[:3], CLASSES[3:]
STRIDE, WINDOW, DURATION, WIDTH = 0.5, 1.0, 40.0, 16


def annotations():
    """Six videos a class and subset; every third also holds a class from the other side."""
    rng, database = np.random.default_rng(0), {}
    for subset in ("training", "test"):
        for index, label in enumerate(CLASSES):
            for copy in range(6):
                starts = np.array([2, 14, 27]) + rng.integers(0, 50, 3) / 10
                rows = [(start, start + 2 + rng.integers(0, 30) / 10, label) for start in starts]
                if copy % 3 == 0:
                    other = NOVEL[(index + copy) % 5] if label in BASE else BASE[(index + copy) % 3]
                    rows.append((rows[1][1] - 1, rows[1][1] + 2, other))
                database[f"{subset}_{label}_{copy}"] = {
                    "subset": subset,
                    "duration": DURATION,
                    "annotations": [
                        {"segment": np.round([start, end], 1).tolist(), "label": name}
                        for start, end, name in rows
                    ],
                }
    return database


def features(video, rng):
    """Column c is near 1 in the rows whose window touches class c, and near 0 elsewhere."""
    starts = np.arange(0, DURATION - WINDOW + STRIDE, STRIDE)
    values = rng.uniform(-0.2, 0.2, (len(starts), WIDTH))
    for one in video["annotations"]:
        start, end = one["segment"]
        values[(starts < end) & (starts + WINDOW > start), CLASSES.index(one["label"])] = 1
    return values.astype(np.float32)


def write(root):
    """Gives the options with which `run` uses it."""
    folder, database, rng = root / "tiny", annotations(), np.random.default_rng(1)
    write_json(folder / "annotations" / "tiny.json", {"database": database})
    write_json(folder / "dataset.json", {"synthetic": True})
    card = {"stride_seconds": STRIDE, "window_seconds": WINDOW, "pretrained_on": []}
    write_json(folder / "features" / "marks" / "features.json", card)
    for name, video in database.items():
        np.save(folder / "features" / "marks" / f"{name}.npy", features(video, rng))
    split = Split(
        dataset="tiny", name="own", base=BASE, novel=NOVEL, recipe=Recipe("imported", 0, 5)
    )
    write_json(root / "own.json", split.sealed())
    return {"dataset": "tiny", "data": root, "split": root / "own.json", "episodes": 30}


def edit_annotations(root, change):
    path = root / "tiny" / "annotations" / "tiny.json"
    document = json.loads(path.read_text())
    change(document["database"])
    write_json(path, document)


def as_words(options):
    return [word for name, value in options.items() for word in (f"--{name}", value)]

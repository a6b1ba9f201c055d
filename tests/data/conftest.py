import json

import numpy as np
import pytest

from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.features.store import open_features


class OwnData:
    """A small data set on disk, which a test then bends."""

    durations = (("a", 20), ("b", 30), ("c", 40), ("d", 50))

    def __init__(self, root):
        self.root = root
        self.name = "own"

    @property
    def folder(self):
        return self.root / self.name

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    def annotate(self, durations=durations, subsets=("training", "test"), fps=""):
        rows = [
            f"{video},1,{(duration or 20) - 2},jump,{subsets[at % 2]},{duration},{fps}"
            for at, (video, duration) in enumerate(durations)
        ]
        self.write(
            "annotations/a.csv", "\n".join(["video,start,end,label,subset,duration,fps", *rows])
        )

    def arrays(self, stride=0.5, width=6, durations=durations):
        values = np.random.default_rng(0)
        return {
            video: values.random((int(duration / stride), width), np.float32)
            for video, duration in durations
        }

    def save(self, arrays, name="f", **card):
        folder = self.folder / "features" / name
        folder.mkdir(parents=True, exist_ok=True)
        for video, array in arrays.items():
            np.save(folder / f"{video}.npy", array)
        if card:
            self.write(f"features/{name}/features.json", card)
        return folder

    def load(self):
        return load_dataset(self.name, self.root)

    def features(self, name=None):
        dataset = self.load()
        features = open_features(dataset, name)
        features.check([*dataset.training, *dataset.test])
        return features


@pytest.fixture
def own(tmp_path):
    return OwnData(tmp_path)

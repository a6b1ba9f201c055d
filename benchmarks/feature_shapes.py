"""Write the reference features in another shape, to see that a method's score holds.

python benchmarks/feature_shapes.py FOLDER --width 2048 --rows-per-step 3 --non-negative
fpad-bench run --model fpad --dataset thumos14 --queries training --features FOLDER

Without --test-videos, only the training videos are written: enough for development episodes.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.files import write_json
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.features.store import open_features

NOISE_POWER = 0.01
STRIDE = 0.4


def reshaped(
    rows: NDArray, rotation: NDArray, repeats: int, non_negative: bool, rng: np.random.Generator
) -> NDArray:
    """A ReLU makes the features non-negative and of full rank, as those of I3D are."""
    values = rows @ rotation
    if non_negative:
        values = np.maximum(values + 0.5 * np.sqrt(0.5 / rotation.shape[1]), 0)
    scale = np.sqrt(NOISE_POWER * np.mean(values**2))
    values = values.repeat(repeats, axis=0)
    values += scale * rng.standard_normal(values.shape, np.float32)
    return np.abs(values) if non_negative else values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--width", type=int, default=2048)
    parser.add_argument("--rows-per-step", type=int, default=3)
    parser.add_argument("--non-negative", action="store_true")
    parser.add_argument("--test-videos", action="store_true")
    options = parser.parse_args()

    dataset, rng = load_dataset("thumos14"), np.random.default_rng(0)
    features = open_features(dataset, "reference")
    # A narrower width keeps the leading principal components.
    kept = min(features.width, options.width)
    rotation = np.linalg.qr(rng.standard_normal((options.width, kept)))[0].T.astype(np.float32)
    stride = STRIDE / options.rows_per_step
    card = {"stride_seconds": stride, "window_seconds": stride, "pretrained_on": ["unknown"]}
    write_json(options.folder / "features.json", card)
    for video in dataset.training | (dataset.test if options.test_videos else {}):
        rows = features.load(video)[:, :kept]
        values = reshaped(rows, rotation, options.rows_per_step, options.non_negative, rng)
        np.save(options.folder / f"{video}.npy", values.astype(np.float32))


if __name__ == "__main__":
    main()

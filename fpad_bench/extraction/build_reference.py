"""Builds the shipped THUMOS14 from the public frame captions. It needs the `hub` extra.

python -m fpad_bench.extraction.build_reference DATA_ROOT CAPTIONS_FOLDER
python -m fpad_bench.extraction.build_reference          # only the prompts, after a change to them
"""

import argparse
from pathlib import Path

import h5py
import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from fpad_bench.backbones.prompts import prompts_for
from fpad_bench.backbones.text import PROJECTION_FILE, PROMPTS_FILE
from fpad_bench.common.files import read_text, write_bytes, write_json
from fpad_bench.common.sentences import embed_sentences
from fpad_bench.data import reference, thumos14
from fpad_bench.data.dataset import Dataset, load_dataset
from fpad_bench.data.features.card import CARD_FILE, FeatureCard, TextSpace

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
STRIDE = 0.4
WIDTH = 128
STEP = 0.03
CARD = FeatureCard(
    backbone="CoCa frame captions, embedded with all-MiniLM-L6-v2",
    pretrained_on=["unknown"],
    stride_seconds=STRIDE,
    window_seconds=STRIDE,
    scale=STEP,
    text=TextSpace(encoder=ENCODER, pretrained_on=["web"], projected=True),
)
Rows = NDArray[np.float32]


def write_annotations(dataset: Dataset) -> None:
    database = {
        video.id: {
            "subset": subset,
            "duration": video.duration,
            "fps": video.fps,
            "annotations": [{"segment": one[:2], "label": one.label} for one in video.instances],
        }
        for subset, videos in (("training", dataset.training), ("test", dataset.test))
        for video in videos.values()
    }
    lines = (msgspec.json.encode({name: video})[1:-1] for name, video in database.items())
    content = b'{"database": {\n' + b",\n".join(lines) + b"\n}}\n"
    write_bytes(reference.ANNOTATIONS / "thumos14.json", content)


def read_captions(path: Path) -> list[str]:
    """From lines of `0001.png - text`, in the order of their numbers."""
    lines = (line.partition(".png - ") for line in read_text(path).splitlines() if line.strip())
    return [text.strip() for _, text in sorted((int(number), text) for number, _, text in lines)]


def averaged(frames: Rows, duration: float) -> Rows:
    """The frames, shared out evenly among the video's rows."""
    count = round(duration / STRIDE)
    edges = np.arange(count + 1) * len(frames) // count
    sums = np.add.reduceat(frames, edges[:-1])
    return np.divide(sums, np.maximum(np.diff(edges), 1)[:, None], dtype=np.float32)


def principal_axes(rows: Rows) -> tuple[Rows, Rows]:
    """The centre and the basis. Each axis has its largest entry positive, so that it repeats."""
    centre = rows.mean(axis=0, dtype=np.float64)
    basis = np.linalg.eigh(np.cov(rows, rowvar=False)).eigenvectors[:, ::-1][:, :WIDTH]
    basis = basis * np.sign(basis[np.abs(basis).argmax(axis=0), np.arange(WIDTH)])
    return centre.astype(np.float32), np.ascontiguousarray(basis, np.float32)


def write_features(dataset: Dataset, folder: Path) -> None:
    videos = dataset.training | dataset.test
    captions = {name: read_captions(folder / f"{name}.txt") for name in videos}
    distinct = sorted({text for texts in captions.values() for text in texts})
    vectors = dict(zip(distinct, embed_sentences(distinct, ENCODER), strict=True))
    rows = {
        name: averaged(np.array([vectors[text] for text in texts]), videos[name].duration or 0)
        for name, texts in captions.items()
    }
    centre, basis = principal_axes(np.concatenate([rows[name] for name in dataset.training]))
    write_json(reference.FEATURES / CARD_FILE, CARD)
    save_file({"centre": centre, "basis": basis}, reference.FEATURES / PROJECTION_FILE)
    with h5py.File(reference.FEATURES / "features.h5", "w") as file:
        for name in sorted(rows):
            steps = np.rint((rows[name] - centre) @ basis / STEP).astype(np.int8)
            file.create_dataset(
                name, data=steps, chunks=steps.shape, compression=9, track_times=False
            )


def write_prompts() -> None:
    """So that THUMOS14's class names need no download."""
    names = thumos14.CLASS_NUMBERS.values()
    prompts = sorted({prompt for name in names for prompt in prompts_for(name)})
    vectors = embed_sentences(prompts, ENCODER)
    save_file(dict(zip(prompts, vectors, strict=True)), reference.FEATURES / PROMPTS_FILE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="a data root whose THUMOS14 has durations")
    parser.add_argument("captions", nargs="?", type=Path, help="a folder of <video>.txt")
    args = parser.parse_args()
    if args.captions:
        source = load_dataset(reference.DATASET, args.data)
        write_annotations(source)
        write_features(source, args.captions)
    write_prompts()

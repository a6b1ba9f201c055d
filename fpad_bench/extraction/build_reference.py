"""Builds the shipped data sets. The features and prompts need the `hub` extra.

python -m fpad_bench.extraction.build_reference DATA_ROOT CAPTIONS_FOLDER
python -m fpad_bench.extraction.build_reference          # only the prompts, after a change to them

What is already there is kept, since published results hold its hash. Delete a file to remake it.
"""

import argparse
from pathlib import Path

import h5py
import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from fpad_bench.backbones.prompts import prompts_for
from fpad_bench.backbones.text import PROJECTION_FILE, PROMPTS_FILE
from fpad_bench.common.files import read_text, write_bytes, write_json
from fpad_bench.common.sentences import embed_sentences
from fpad_bench.data import reference
from fpad_bench.data.annotations.reading import read_annotations
from fpad_bench.data.cards import CARDS
from fpad_bench.data.dataset import Dataset, load_dataset
from fpad_bench.data.features.card import CARD_FILE, FeatureCard, TextSpace
from fpad_bench.data.records import Video

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SHIPPED = [name for name, card in CARDS.items() if card.ships]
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
    """With the instances that cleaning leaves out, so that the counts are the publisher's."""
    target = reference.ROOT / dataset.name / "annotations" / f"{dataset.name}.json"
    if target.exists():
        return
    given = read_annotations(dataset.folder / "annotations", dataset.card)
    lines = []
    for subset, videos in (("training", dataset.training), ("test", dataset.test)):
        for video in videos.values():
            segments: dict[str, list[tuple[float, float]]] = {}
            for start, end, label in sorted(given[video.id].instances):
                name = dataset.card.class_ids.get(label, label)
                segments.setdefault(name, []).append((start, end))
            entry = {"subset": subset, "duration": video.duration, "segments_by_class": segments}
            lines.append(msgspec.json.encode({video.id: entry})[1:-1])
    write_bytes(target, b'{"database": {\n' + b",\n".join(lines) + b"\n}}\n")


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


def caption_rows(videos: list[Video], folder: Path) -> dict[str, Rows]:
    captions = {video.id: read_captions(folder / f"{video.id}.txt") for video in videos}
    distinct = sorted({text for texts in captions.values() for text in texts})
    vectors = dict(zip(distinct, embed_sentences(distinct, ENCODER), strict=True))
    return {
        video.id: averaged(np.array([vectors[t] for t in captions[video.id]]), video.duration or 0)
        for video in videos
    }


def write_features(dataset: Dataset, folder: Path) -> None:
    """Adds the data set's videos. The first data set's training videos fix the projection."""
    write_json(reference.FEATURES / CARD_FILE, CARD)
    stored = reference.FEATURES / PROJECTION_FILE
    with h5py.File(reference.FEATURES / "features.h5", "a") as file:
        lacking = [v for v in (dataset.training | dataset.test).values() if v.id not in file]
        rows = caption_rows(lacking, folder) if lacking else {}
        if not stored.exists():
            centre, basis = principal_axes(np.concatenate([rows[v] for v in dataset.training]))
            save_file({"centre": centre, "basis": basis}, stored)
        projection = load_file(stored)
        for name in sorted(rows):
            values = (rows[name] - projection["centre"]) @ projection["basis"]
            steps = np.rint(values / STEP).astype(np.int8)
            file.create_dataset(
                name, data=steps, chunks=steps.shape, compression=9, track_times=False
            )


def write_prompts() -> None:
    """So that the shipped data sets' class names need no download."""
    names = {name for shipped in SHIPPED for name in CARDS[shipped].class_ids.values()}
    prompts = {prompt for name in names for prompt in prompts_for(name)}
    stored = reference.FEATURES / PROMPTS_FILE
    known = load_file(stored) if stored.exists() else {}
    if lacking := sorted(prompts - known.keys()):
        known |= dict(zip(lacking, embed_sentences(lacking, ENCODER), strict=True))
    save_file({prompt: known[prompt] for prompt in sorted(prompts)}, stored)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="a data root whose annotations have durations")
    parser.add_argument("captions", nargs="?", type=Path, help="a folder of <video>.txt")
    args = parser.parse_args()
    for shipped in SHIPPED if args.captions else ():
        source = load_dataset(shipped, args.data)
        write_annotations(source)
        write_features(source, args.captions)
    write_prompts()

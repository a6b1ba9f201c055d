"""The whole benchmark in small, on the synthetic data set `toy`."""

from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.files import check_writable
from fpad_bench.common.progress import note
from fpad_bench.data.toy.folder import toy_folder
from fpad_bench.data.toy.motions import CLASSES, VOCABULARY
from fpad_bench.data.video.hashes import file_hash
from fpad_bench.extraction.extract import extract
from fpad_bench.overlap.relations import ClassOverlap
from fpad_bench.overlap.tables import find_overlap
from fpad_bench.overlap.vocabularies import Vocabulary
from fpad_bench.results.result import Run
from fpad_bench.runs.run import run
from fpad_bench.splits.making import make_split
from fpad_bench.splits.saving import save_split

_UNTRAINED = ("blind", "sliding-window")
_ON_FEATURES = ("cdc", "matching-network", "fpad", "dense")
_END_TO_END = "fpad-plus"
# Under a third of its config's, to keep the demo short.
_END_TO_END_STEPS = 450


class Demo(NamedTuple):
    """`accuracy` is the backbone's on its pretraining classes."""

    folder: Path
    accuracy: float
    overlap: list[ClassOverlap]
    runs: list[Run]


def demo(
    out: str | Path = "fpad_demo",
    *,
    pretraining_steps: int = 600,
    steps: int | None = None,
    episodes: int = 1000,
    device: str = "auto",
) -> Demo:
    """Pretrain a C3D, match classes, make a random and a controlled split, and run the methods.

    Args:
        out: The folder for the backbone, the splits, the features and the results.
        pretraining_steps: How long the C3D is pretrained.
        steps: Replaces the number of training steps of every method that trains.
        episodes: How many episodes each run has.
        device: Where the networks run: `auto`, `cpu` or `cuda`.

    Returns:
        The backbone's accuracy, the classes' overlap with its pretraining, and the runs.
    """
    from fpad_bench.backbones.pretraining import pretrain_c3d

    folder, data = Path(out), toy_folder().parent
    check_writable(folder)
    backbone = folder / "c3d.safetensors"
    note(f"Pretraining a small C3D on {len(VOCABULARY)} motions")
    accuracy = pretrain_c3d(list(VOCABULARY), backbone, steps=pretraining_steps)

    note("Relating the data set's classes to those, and drawing splits")
    vocabulary = Vocabulary("pretraining", tuple(VOCABULARY))
    overlap = find_overlap(sorted(CLASSES), vocabulary, dataset="toy").classes
    splits = [
        make_split("toy", root=data),
        make_split("toy", root=data, vocabularies=vocabulary, name="controlled_randomSplit1"),
    ]

    note("Extracting features")
    features = folder / "features" / f"toy-c3d-{file_hash(backbone)[:6]}"
    extract("toy", backbone, data=data, out=features, device=device)

    runs = []
    for split in splits:
        path = save_split(split, folder / "splits" / f"{split.name}.json", root=data, force=True)
        for model in (*_UNTRAINED, *_ON_FEATURES, _END_TO_END):
            note(f"Running {model} on {split.name}")
            on_video = model == _END_TO_END
            chosen = steps or (_END_TO_END_STEPS if on_video else None)
            runs.append(
                run(
                    model,
                    "toy",
                    out=folder / "results",
                    data=data,
                    split=path,
                    episodes=episodes,
                    device=device,
                    features=None if on_video else features,
                    backbone=str(backbone) if on_video else None,
                    settings={"steps": chosen} if chosen and model not in _UNTRAINED else {},
                )
            )
    return Demo(folder, accuracy, overlap, runs)

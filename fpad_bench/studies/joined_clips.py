"""X-CLIP against ResNet-50, on JHMDB and UCF101 clips joined into untrimmed videos.

X-CLIP has seen Kinetics-400, and ResNet-50 only ImageNet. The question is whether X-CLIP gains
more on the Kinetics classes than on the others. The answer is `report`'s extra gain in pooled AP at
tIoU 0.5, with classes sorted by the model-labelled review beside this file. Leakage counts as found
if its 95% interval lies above zero.
"""

import math
from collections.abc import Iterator
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable, write_bytes, write_json
from fpad_bench.common.hashing import shuffled
from fpad_bench.extraction.extract import extract
from fpad_bench.overlap.review import read_review
from fpad_bench.runs.spec import RunSpec
from fpad_bench.splits.importing import import_split
from fpad_bench.splits.saving import save_split
from fpad_bench.studies.command import run_as_command
from fpad_bench.studies.joining import Clip, join_clips
from fpad_bench.sweeps.sweep import Outcome, sweep

DATASET = "joined_clips"
REVIEW = Path(__file__).with_name("clips_review.toml")
# One row each half second, so that neither backbone has a finer grid.
_BACKBONES = {"xclip": "xclip,fps=16,stride=8", "resnet-50": "microsoft/resnet-50,fps=2"}
# JHMDB's longest, so that a clip's length does not tell its collection.
_SECONDS = 1.6
# A split needs a base class. This one is in both collections, under two names.
_BASE = "pullup"
_OTHER_NAMES = {"PullUps": _BASE}
_SUPPORT_SHARE = 1 / 3
_EPISODES = 3000
_SEEDS = (0, 1, 2)


def joined_clips_study(clips: Path, work: Path, out: Path) -> list[Outcome]:
    """Join the clips, extract features with both backbones, and run the same episodes on each.

    Args:
        clips: holds `jhmdb/CLASS/` and `ucf101/CLASS/`, with one clip of each source video.
        work: the data root for the joined videos and their features, which a second call keeps.
        out: the results folder.
    """
    check_writable(out)
    features = prepare_features(clips, work)
    novel = work / DATASET / "novel.txt"
    write_bytes(novel, "\n".join(sorted(read_review(REVIEW).classes.keys() - {_BASE})).encode())
    split = import_split(DATASET, novel, name="all_but_one", root=work)
    save_split(split, root=work, force=True)
    methods = [("blind", features[0]), *(("sliding-window", folder) for folder in features)]
    specs = [
        RunSpec(
            model=model,
            dataset=DATASET,
            data=work,
            split=split.name,
            features=folder,
            episodes=_EPISODES,
            seed=seed,
        )
        for model, folder in methods
        for seed in _SEEDS
    ]
    return sweep(specs, out=out)


def prepare_features(clips: Path, work: Path) -> list[Path]:
    folder = work / DATASET
    if not (folder / "annotations").exists():
        join_clips(list(chosen_clips(clips)), folder)
    write_json(folder / "dataset.json", {"title": "joined clips", "ties": False})
    write_bytes(folder / "review.toml", REVIEW.read_bytes())
    return [
        Path(extract(DATASET, backbone, data=work, out=folder / "features" / name).folder)
        for name, backbone in _BACKBONES.items()
    ]


def chosen_clips(clips: Path) -> Iterator[Clip]:
    """A third of each class's clips give the supports, and the others the queries."""
    for name in [*read_review(REVIEW).classes, *_OTHER_NAMES]:
        files = {path.name: path for path in clips.glob(f"*/{name}/[!.]*")}
        if len(files) < 2:
            raise UserError(f"{clips}: needs two clips or more in jhmdb/{name} or ucf101/{name}.")
        supports = math.ceil(len(files) * _SUPPORT_SHARE)
        for place, file in enumerate(shuffled(files, DATASET)):
            subset = "training" if place < supports else "test"
            yield Clip(files[file], _OTHER_NAMES.get(name, name), subset, _SECONDS)


if __name__ == "__main__":
    run_as_command(
        joined_clips_study,
        __doc__,
        clips="holds jhmdb/CLASS/ and ucf101/CLASS/",
        work="a folder for the joined videos and their features",
        out="the results folder",
    )

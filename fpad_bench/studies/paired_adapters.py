"""Adapters over THUMOS14's `reference` features, pretrained on 0 to 100% of the novel classes.

The adapters of a seed have the same size, steps and number of classes, and differ in how many of
those are novel. They learn from half of the training videos, and the runs use only the other half,
so no support was seen. What `reference` itself was pretrained on is unknown, and the same for all.

The answer is pooled mAP at tIoU 0.5 with all novel classes seen, minus that with none, for each
method. Leakage counts as found if its 95% interval lies above zero. The shares between give the
curve, and check `report`'s extra gain.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.files import check_writable, write_bytes, write_json
from fpad_bench.common.hashing import shuffled
from fpad_bench.common.progress import with_progress
from fpad_bench.data import reference
from fpad_bench.data.dataset import Dataset, load_dataset
from fpad_bench.data.features.card import CARD_FILE, FeatureCard
from fpad_bench.data.features.store import FeatureSet, open_features
from fpad_bench.data.records import Video
from fpad_bench.runs.spec import RunSpec
from fpad_bench.splits.importing import import_split
from fpad_bench.splits.saving import save_split
from fpad_bench.studies.command import run_as_command
from fpad_bench.sweeps.sweep import Outcome, sweep

DATASET = "thumos14_halved"
# These pairs share their videos, so that to see one class is to see the other. They stay base.
_TIED = {"CliffDiving", "Diving", "CricketBowling", "CricketShot"}
# The published results carry this name, so a rerun must too.
_SPLIT = "twins"
_CLASSES = 8
_SEEN = (0, 2, 4, 6, 8)
_SEEDS = (0, 1, 2, 3)
_STEPS = 500
_CLASS_LIST = "pretraining_classes.txt"


def paired_adapters_study(
    work: Path, out: Path, methods: Sequence[str] = ("blind", "sliding-window", "dense")
) -> list[Outcome]:
    """Pretrain the adapters, and run the methods on each and on the plain features.

    Args:
        work: the data root for the halved data set and the adapters' features.
        out: the results folder.
        methods: the methods to run. An adapter's seed is also that of its runs.
    """
    check_writable(out)
    thumos14 = load_dataset(reference.DATASET, reference.FOLDER.parent)
    plain = open_features(thumos14, reference.FEATURES)
    untied = shuffled(set(thumos14.classes) - _TIED, DATASET)
    novel, others = untied[:_CLASSES], untied[_CLASSES:]
    pretraining, kept = halves(thumos14.training)
    _write_dataset(work, thumos14, kept, novel)

    features = [(seed, reference.FEATURES) for seed in _SEEDS]
    for seed, seen in with_progress([(s, n) for s in _SEEDS for n in _SEEN], "Pretraining"):
        classes = pretraining_classes(novel, others, seen, seed)
        folder = work / DATASET / "features" / f"saw-{seen}-of-{_CLASSES}-seed{seed}"
        if not (folder / CARD_FILE).exists():
            examples = labelled_rows(plain, pretraining, classes, set(novel) - set(classes))
            _write_adapted(folder, plain, [*kept, *thumos14.test], classes, examples, seed)
        features.append((seed, folder))
    specs = [
        RunSpec(model=model, dataset=DATASET, data=work, split=_SPLIT, features=folder, seed=seed)
        for model in methods
        for seed, folder in features
        if model != "blind" or folder == reference.FEATURES
    ]
    return sweep(specs, out=out)


def halves(videos: Mapping[str, Video]) -> tuple[dict[str, Video], dict[str, Video]]:
    """Each class's videos, dealt in turn."""
    order = sorted(shuffled(videos, DATASET), key=lambda name: videos[name].instances[0].label)
    first, second = ({name: videos[name] for name in order[half::2]} for half in (0, 1))
    return first, second


def pretraining_classes(novel: list[str], others: list[str], seen: int, seed: int) -> list[str]:
    """The seeds take turns, so that at each share every class is seen equally often."""
    turn = seed * _CLASSES // len(_SEEDS)
    places = [(turn + n) % _CLASSES for n in range(_CLASSES)]
    return [novel[n] for n in places[:seen]] + [others[n] for n in places[seen:]]


def labelled_rows(
    features: FeatureSet, videos: Mapping[str, Video], classes: list[str], unseen: set[str]
) -> list[NDArray[np.float32]]:
    """The rows of each class, then the background's. No video with an `unseen` class is used."""
    rows: dict[str | None, list[NDArray[np.float32]]] = {name: [] for name in (*classes, None)}
    for video in videos.values():
        labels = {instance.label for instance in video.instances}
        if labels & set(classes) and not labels & unseen:
            values, (stride, window) = features.load(video.id), features.grid(video.id)
            centres = np.arange(len(values)) * stride + window / 2
            idle = np.ones(len(values), bool)
            for start, end, label in video.instances:
                inside = (start <= centres) & (centres < end)
                idle &= ~inside
                if label in rows:
                    rows[label].append(values[inside])
            rows[None].append(values[idle])
    return [np.concatenate(own) for own in rows.values()]


def _write_dataset(work: Path, thumos14: Dataset, kept: dict[str, Video], novel: list[str]) -> None:
    """THUMOS14 without the adapters' videos, with its review and its split."""
    folder = work / DATASET
    database = {
        video.id: {
            "subset": subset,
            "duration": video.duration,
            "annotations": [{"segment": one[:2], "label": one.label} for one in video.instances],
        }
        for subset, videos in (("training", kept), ("test", thumos14.test))
        for video in videos.values()
    }
    write_json(folder / "annotations" / "halved.json", {"database": database})
    write_json(folder / "dataset.json", {"title": "THUMOS14, half of its training videos"})
    write_bytes(folder / "review.toml", _review(sorted(set(thumos14.classes) - _TIED)).encode())
    write_bytes(folder / "novel.txt", "\n".join(novel).encode())
    split = import_split(DATASET, folder / "novel.txt", name=_SPLIT, root=work)
    save_split(split, root=work, force=True)


def _review(classes: list[str]) -> str:
    """A class is seen by the adapters that list it, and by no others."""
    lines = ['labelled_by = "model-labelled"', 'complete_for = ["untied"]']
    lines += [f"lists.untied = {classes}"]
    lines += [
        f'classes.{name} = {{ same = ["{name}"], reason = "The others are other activities." }}'
        for name in classes
    ]
    return "\n".join(lines)


def _write_adapted(
    folder: Path,
    plain: FeatureSet,
    videos: list[str],
    classes: list[str],
    examples: list[NDArray[np.float32]],
    seed: int,
) -> None:
    """The card comes last, and marks the folder as whole."""
    from fpad_bench.backbones.adapter import pretrain_adapter

    adapt = pretrain_adapter(examples, seed, _STEPS)
    write_bytes(folder / _CLASS_LIST, "".join(f"{name}\n" for name in sorted(classes)).encode())
    for video in videos:
        np.save(folder / f"{video}.npy", adapt(plain.load(video)).astype(np.float16))
    card = FeatureCard(
        backbone=f"adapter over {reference.NAME}",
        pretrained_on=[*plain.card.pretrained_on, _CLASS_LIST],
        stride_seconds=plain.card.stride_seconds,
        window_seconds=plain.card.window_seconds,
    )
    write_json(folder / CARD_FILE, card)


if __name__ == "__main__":
    run_as_command(
        paired_adapters_study,
        __doc__,
        work="a folder for the halved data set and the adapters' features",
        out="the results folder",
    )

"""A planted leak and a control, on the synthetic data set `toy`.

Small C3Ds are pretrained on equally many motions: with all the novel classes, with half of them, or
with none. The two arms with none differ only by chance. `report` should find the leak in the first
arm, an extra gain in the second, and no difference in the control.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from fpad_bench.common.files import check_writable
from fpad_bench.common.hashing import shuffled
from fpad_bench.common.progress import note
from fpad_bench.data.toy.folder import toy_folder
from fpad_bench.data.toy.motions import ALIASES, MOTIONS
from fpad_bench.extraction.extract import extract
from fpad_bench.runs.spec import RunSpec
from fpad_bench.splits.split import load_split
from fpad_bench.studies.command import run_as_command
from fpad_bench.sweeps.sweep import Outcome, sweep

# For each arm, how many backbones it has and how many novel classes each sees. Those without the
# leak differ more from each other, as all their classes are drawn.
_ARMS = {"seen": (4, 8), "half-seen": (4, 4), "unseen-a": (8, 0), "unseen-b": (8, 0)}
_FIRST_BACKBONE_SEED = 100
_CLASSES = 12
# By its name, Diving is related to the novel class Swimming.
_NEAR_NOVEL = ("Diving",)
_SPLIT = "randomSplit1"
_SEEDS = (0, 1, 2)


def leakage_study(out: str | Path, work: Path | None = None) -> list[Outcome]:
    """Pretrain the C3Ds of each arm, and run the same episodes on the features of each.

    Args:
        out: The results folder.
        work: A folder in which to keep the backbones and features, for a second call.
    """
    check_writable(Path(out))
    with TemporaryDirectory() as scratch:
        features = prepare_features(work or Path(scratch))
        methods = [("blind", features[0]), *(("sliding-window", folder) for folder in features)]
        data = toy_folder().parent
        specs = [
            RunSpec(model=model, dataset="toy", data=data, split=_SPLIT, features=folder, seed=seed)
            for model, folder in methods
            for seed in _SEEDS
        ]
        return sweep(specs, out=out)


def prepare_features(work: Path) -> list[Path]:
    from fpad_bench.backbones.pretraining import pretrain_c3d

    data = toy_folder().parent
    novel, folders = load_split("toy", _SPLIT, data).novel, []
    backbones = [(arm, seen) for arm, (count, seen) in _ARMS.items() for _ in range(count)]
    for seed, (arm, seen) in enumerate(backbones, _FIRST_BACKBONE_SEED):
        folders.append(work / f"{arm}-seed{seed}")
        weights = folders[-1].with_suffix(".safetensors")
        if not weights.exists():
            classes = pretraining_classes(novel, seen, seed)
            accuracy = pretrain_c3d(classes, weights, seed)
            note(f"{weights.stem}: {accuracy:.0%} accuracy on {', '.join(classes)}")
        extract("toy", weights, data=data, out=folders[-1])
    return folders


def pretraining_classes(novel: list[str], seen: int, seed: int) -> list[str]:
    """`seen` novel classes, and others to fill up. Both are drawn anew for each backbone."""
    others = MOTIONS.keys() - {*ALIASES, *novel, *_NEAR_NOVEL}
    chosen = shuffled(novel, "planted leak", seed)[:seen] + shuffled(others, "planted leak", seed)
    return chosen[:_CLASSES]


def main() -> None:
    run_as_command(leakage_study, __doc__, out="the results folder")


if __name__ == "__main__":
    main()

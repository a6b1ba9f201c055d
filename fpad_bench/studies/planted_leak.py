"""A planted leak and a control, on the synthetic data set `toy`.

`python -m fpad_bench.studies.planted_leak DIR` writes the results, and `report DIR` compares them.
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fpad_bench.common.hashing import shuffled
from fpad_bench.common.progress import note
from fpad_bench.data.toy.folder import toy_folder
from fpad_bench.data.toy.motions import ALIASES, MOTIONS
from fpad_bench.runs.spec import RunSpec
from fpad_bench.splits.making import make_split
from fpad_bench.splits.saving import save_split
from fpad_bench.studies.command import run_as_command
from fpad_bench.sweeps.sweep import Outcome, sweep
from fpad_bench.tools.extract import extract

# Backbones without the leak differ more from each other, as all their classes are drawn.
_BACKBONES = {"seen": 4, "unseen-a": 8, "unseen-b": 8}
_CLASSES = 12
# By its name, Diving is related to the novel class Swimming.
_NEAR_NOVEL = ("Diving",)
_SEEDS = (0, 1, 2)


def leakage_study(out: str | Path) -> list[Outcome]:
    """Pretrain the C3Ds of each arm, and run the same episodes on each. `out` gets the results."""
    from fpad_bench.backbones.pretraining import pretrain_c3d

    data = toy_folder().parent
    split = make_split("toy", root=data)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        path = save_split(split, folder / "split.json", root=data)
        blind = [
            RunSpec(model="blind", dataset="toy", data=data, split=path, seed=n) for n in _SEEDS
        ]
        specs = list(blind)
        for seed, arm in _arms_by_seed():
            features, weights = folder / f"{arm}-seed{seed}", folder / "c3d.safetensors"
            classes = pretraining_classes(split.novel, seed, leak=arm == "seen")
            accuracy = pretrain_c3d(classes, weights, seed)
            note(f"{features.name}: {accuracy:.0%} accuracy on {', '.join(classes)}")
            extract("toy", weights, data=data, out=features)
            specs += (replace(one, model="sliding-window", features=features) for one in blind)
        return sweep(specs, out=out)


def _arms_by_seed() -> list[tuple[int, str]]:
    arms = enumerate(_BACKBONES.items())
    return sorted(
        (n * len(_BACKBONES) + at, arm) for at, (arm, count) in arms for n in range(count)
    )


def pretraining_classes(novel: list[str], seed: int, *, leak: bool) -> list[str]:
    """Equally many with or without the leak. The others are drawn anew for each backbone."""
    others = shuffled(MOTIONS.keys() - {*ALIASES, *novel, *_NEAR_NOVEL}, "leakage study", seed)
    return (novel + others if leak else others)[:_CLASSES]


def main() -> None:
    run_as_command(leakage_study, __doc__, out="the results folder")


if __name__ == "__main__":
    main()

"""The commands that make an entry's runs again."""

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from fpad_bench.data.cards import CARDS
from fpad_bench.protocol.tracks import FIVE_WAY, find_track
from fpad_bench.report.grouping import grouped
from fpad_bench.report.words import without_folders
from fpad_bench.results.published_splits import published_file
from fpad_bench.results.result import FRAMES, Result
from fpad_bench.splits.families import published_members


class Inputs(NamedTuple):
    """Where a run's `backbone` and `features` are, and the commands that make them in turn."""

    backbone: str = "CHECKPOINT"
    features: str = ""
    commands: Sequence[str] = ()


#: For each benchmark whose published runs use what the package has to make first.
PUBLISHED_INPUTS = {
    "toy": Inputs(
        "fpad_demo/c3d.safetensors",
        "fpad_demo/demo-c3d",
        (
            "OMP_NUM_THREADS=1 fpad-bench demo",
            "fpad-bench extract --dataset toy --backbone fpad_demo/c3d.safetensors "
            "--out fpad_demo/demo-c3d",
        ),
    )
}


def commands_for(results: Sequence[Result], is_published: bool = False) -> list[str]:
    """`results` are of one entry and one number of shots. Words in capitals are for the reader."""
    inputs, features = _inputs(results[0], is_published), results[0].features
    lines = list(inputs.commands if features and features.width else inputs.commands[:1])
    if line := _whole_benchmark(results, inputs):
        return [*lines, line]
    for own in grouped(results, lambda result: result.episodes.seed).values():
        first, splits = own[0], [result.split.name for result in own]
        family = first.family
        is_whole = set(published_members(first.dataset, family)) == set(splits)
        if _is_made_by_run(first):
            names = [family] if is_whole and own[1:] else splits
            lines += (_run(first, _episodes(first, name), inputs) for name in names)
        else:
            lines += (line for split in splits for line in _score(first, split))
    return lines


def needs_of(results: Sequence[Result], is_published: bool = False) -> list[str]:
    """What those commands need and the package does not hold."""
    first, needs = results[0], []
    if first.origin != "harness":
        needs.append("the method's predictions")
    elif ":" in (address := first.method.address or first.method.name):
        needs.append(f"the code of {address}")
    for dataset in filter(None, (first.dataset, first.trained_on)):
        if dataset != "toy" and not (dataset in CARDS and CARDS[dataset].ships):
            needs.append(f"the data set {dataset}")
    if first.features == FRAMES:
        needs.append("the videos")
    elif (features := first.features) and features.name != "reference":
        folder = f"the features {features.name} (give their path, unless the data root has them)"
        if not _inputs(first, is_published).commands:
            needs.append(folder if features.width else "the backbone's file")
    if not all(published_file(one) or one.benchmark_at_any_seed for one in results):
        needs.append("the split's file (give its path, unless its name finds it)")
    return list(map(without_folders, needs))


def _inputs(result: Result, is_published: bool) -> Inputs:
    benchmark = result.benchmark if is_published and result.features else None
    return PUBLISHED_INPUTS.get(benchmark.name if benchmark else "", Inputs())


def _is_made_by_run(result: Result) -> bool:
    """`proposals` is run, though what it labels is self-reported."""
    return result.origin == "harness" or bool(result.method.address)


def _whole_benchmark(results: Sequence[Result], inputs: Inputs) -> str | None:
    first = results[0]
    if not (benchmark := first.benchmark) or first.origin != "harness":
        return None
    runs = {(split, seed) for split in benchmark.splits for seed in benchmark.seeds}
    if runs != {(one.split.name, one.episodes.seed) for one in results}:
        return None
    shots = ["--shots", str(first.episodes.shots)] if benchmark.shots[1:] else []
    return _run(first, ["--benchmark", benchmark.name, *shots], inputs)


def _run(result: Result, episodes: Sequence[str], inputs: Inputs) -> str:
    method, features = result.method, result.features
    words = ["run", "--model", method.address or method.name, *episodes]
    if result.trained_on:
        words += ["--train-on", result.trained_on]
    if features and features != FRAMES:
        folder = inputs.features or features.name
        words += ["--features", folder] if features.width else ["--backbone", inputs.backbone]
    if result.episodes.supports == "ucf101":
        words += ["--supports", "UCF101_FOLDER"]
    for name in method.unstored_settings:
        is_known = name in ("name", "revision", "pretrained_on") and result.origin != "harness"
        words += ["--set", f"{name}={_toml(getattr(method, name)) if is_known else name.upper()}"]
    for name, value in method.changed_settings.items():
        words += ["--set", f"{name}={_toml(value)}"]
    return _line(words)


def _score(result: Result, split: str) -> list[str]:
    words = ["score", "--episodes", "episodes.json", "--predictions", "PREDICTIONS"]
    words += ["--name", result.method.name]
    if result.method.revision is not None:
        words += ["--revision", str(result.method.revision)]
    if result.features and result.features.width:
        words += ["--features", result.features.name]
    if lineage := [name for name in result.lineage if name != "unknown"]:
        words += ["--pretrained-on", *lineage]
    return [_line(["episodes", *_episodes(result, split), "--out", "episodes.json"]), _line(words)]


def _episodes(result: Result, split: str) -> list[str]:
    spec, track = result.episodes, find_track(result.episodes.track)
    options = {
        "dataset": (result.dataset, None),
        "track": (spec.track, FIVE_WAY.name),
        "split": (split, None),
        "ways": (spec.ways, track.ways or spec.ways),
        "episodes": (spec.count, track.episodes or spec.count),
        "negatives": (spec.negatives, track.negatives_for(spec.count)),
        "queries": (spec.queries, "test"),
        "shots": (spec.shots, 0),
        "seed": (spec.seed, None),
    }
    given = {name: value for name, (value, default) in options.items() if value != default}
    return [word for name, value in given.items() for word in (f"--{name}", str(value))]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)}={_toml(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _line(words: Sequence[str]) -> str:
    return shlex.join(["fpad-bench", *map(without_folders, words)])

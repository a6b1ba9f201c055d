"""Turning predictions for an episode file into a result."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import digest
from fpad_bench.common.progress import note
from fpad_bench.data.alignment import check_seconds
from fpad_bench.data.predictions import read_predictions
from fpad_bench.metrics.episodes import Predictions, best_of_each_episode
from fpad_bench.metrics.segments import Segments
from fpad_bench.protocol.leakage import leakage_of
from fpad_bench.results.result import Features, MethodInfo, Run, result_path
from fpad_bench.runs.benchmark import Benchmark, open_benchmark
from fpad_bench.runs.inputs import open_inputs
from fpad_bench.runs.run import save_run
from fpad_bench.runs.spec import EpisodeChoice
from fpad_bench.tools.episode_file import EpisodeFile, describe, read_episodes


def score_episodes(
    episodes: str | Path,
    predictions: str | Path,
    *,
    name: str | None = None,
    features: str | Path | None = None,
    pretrained_on: Sequence[str] = (),
    data: str | Path | None = None,
    out: str | Path = "results",
) -> Run:
    """Save a self-reported result for the method `name`, by default the predictions' file name.

    The lineage is that of the `features` it used plus `pretrained_on`; with neither, it is unknown.
    """
    document = read_episodes(Path(episodes))
    benchmark = _drawn_again(Path(episodes), document, data)
    found = best_of_each_episode(_aligned(Path(predictions), document, benchmark))

    used = Features(name="undeclared", backbone="undeclared", pretrained_on=[])
    folder = None
    if features is not None:
        choice = EpisodeChoice(dataset=document.dataset, features=features)
        _, opened, folder = open_inputs(benchmark.dataset, choice, ("features",))
        used = opened or used
    declared = [str(Path(one).resolve()) if Path(one).is_file() else one for one in pretrained_on]
    lineage = used.pretrained_on + (declared or ["unknown"] * (features is None))
    leakage = leakage_of(benchmark.split, lineage, folder)
    used = msgspec.structs.replace(used, pretrained_on=lineage)

    method, spec = MethodInfo(name=name or Path(predictions).stem), document.spec
    content = hashlib.sha256(np.array([*found.found, found.score]).tobytes()).hexdigest()
    described = [method, used, leakage, benchmark.split_info, benchmark.episode_info]
    run_id = digest([content, msgspec.to_builtins(described)])
    split = benchmark.split.name
    path = result_path(
        Path(out), document.dataset, split, method.name, spec.shots, spec.seed, run_id
    )
    details = {"id": run_id, "method": method, "features": used, "leakage": leakage, "times": None}
    return save_run(path, benchmark, found, origin="self-reported", **details)


def _drawn_again(path: Path, document: EpisodeFile, data: str | Path | None) -> Benchmark:
    origin, spec = document.origin, msgspec.structs.asdict(document.spec)
    choice = EpisodeChoice(
        dataset=document.dataset,
        data=data or origin.data,
        split=origin.split,
        features=origin.features,
        episodes=spec.pop("count"),
        **spec,
    )
    benchmark = open_benchmark(choice, accepted=())
    if describe(benchmark, origin) != document:
        raise UserError(
            f"{path}: the data in {benchmark.dataset.folder} does not give these episodes. Either "
            "the file was edited, or the annotations, split or missing videos have changed since."
        )
    return benchmark


def _aligned(path: Path, document: EpisodeFile, benchmark: Benchmark) -> Predictions:
    found, episodes = read_predictions(path), benchmark.episodes
    number_of = {episode.id: number for number, episode in enumerate(document.episodes)}
    if strays := [name for name in found.video_names if name.lower() not in number_of]:
        raise UserError(
            f"{path}: made for other episodes, or not keyed by episode id. It has "
            f"{examples(strays, 3)}; the episode file has {examples(number_of, 3)}."
        )
    slot_of = {
        text: slot for slot in range(episodes.spec.ways) for text in (f"{slot}", f"{slot}.0")
    }
    if strays := [name for name in found.label_names if name not in slot_of]:
        raise UserError(
            f"{path}: a label is a class's place in the episode's supports, from 0 to "
            f"{episodes.spec.ways - 1}, unlike {examples(strays)}."
        )
    numbers = np.array([number_of[name.lower()] for name in found.video_names], np.int64)
    slots = np.array([slot_of[name] for name in found.label_names], np.int64)
    videos = benchmark.dataset.training | benchmark.dataset.test
    queries = [videos[name] for name in episodes.queries]
    durations = np.array([video.duration or np.nan for video in queries])
    last_ends = np.array([max(one.end for one in video.instances) for video in queries])
    lengths = episodes.truth.end - episodes.truth.start
    check_seconds(path, found, durations[numbers], last_ends[numbers], lengths)
    if silent := len(episodes) - len(set(numbers)):
        note(f"{path}: {silent:,} episode(s) are absent; their instances count as missed.")
    segments = Segments(numbers[found.video], slots[found.label], found.start, found.end)
    return Predictions(segments, found.score)

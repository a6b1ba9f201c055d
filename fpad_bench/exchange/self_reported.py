"""Turning predictions for an episode file into a result."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import check_writable
from fpad_bench.common.progress import note
from fpad_bench.data.dialect import PLAIN, Dialect, with_options
from fpad_bench.data.names import canonical_id, find_id, label_key
from fpad_bench.data.predictions import check_seconds, read_predictions
from fpad_bench.data.predictions.scale import refuse_other_scale
from fpad_bench.exchange.episode_file import EpisodeFile, describe, episode_ids, read_episodes
from fpad_bench.metrics.episodes import Predictions, best_of_each_episode
from fpad_bench.metrics.segments import Indices, Segments
from fpad_bench.protocol.leakage import leakage_of
from fpad_bench.protocol.tracks import find_track
from fpad_bench.results.result import Features, MethodInfo, Run
from fpad_bench.runs.answers import check_times
from fpad_bench.runs.inputs import InputChoice, Inputs, open_inputs
from fpad_bench.runs.lineage import stated_lineage
from fpad_bench.runs.saving import Account, Submission, score_and_save
from fpad_bench.runs.spec import EpisodeChoice
from fpad_bench.runs.workload import Workload, open_workload

_UNDECLARED = Features(name="undeclared", backbone="undeclared", pretrained_on=[])


def score_episodes(
    episodes: str | Path,
    predictions: str | Path,
    *,
    name: str | None = None,
    revision: int | None = None,
    track: str | None = None,
    features: str | Path | None = None,
    pretrained_on: str | Sequence[str] = (),
    prediction_columns: Mapping[str, str | int] | None = None,
    prediction_time_unit: str | None = None,
    fps: float | None = None,
    data: str | Path | None = None,
    out: str | Path = "results",
) -> Run:
    """Score predictions for an episode file, and save a self-reported result.

    Args:
        episodes: The file from `write_episodes`.
        predictions: Detections, with an episode's id as the video and a support's place as the
            label. On the zero-shot track, the video's own id and the class's name will do too,
            and detections of other classes or on other videos are left out.
            Every episode needs an answer; a row with only its id says that nothing was found.
        name: The method's name, which must be given.
        revision: Results with one name and revision are one entry on a board.
        track: The file says which it is; if given, it must agree.
        features: The features that the method used, for their lineage.
        pretrained_on: What else it was pretrained on, a text encoder included. With neither this
            nor `features`, and on the zero-shot track without this, the lineage is unknown.
        prediction_columns: The heading, or column number from 1, for any of "video" (the episode),
            "start", "end", "length", "label" and "score".
        prediction_time_unit: "seconds", "milliseconds", "minutes" or "frames".
        fps: The frame rate, for times in frames.
        data: The data root, if it has moved.
        out: The results folder.
    """
    if not (name := (name or "").strip()):
        raise UserError("Give the method a --name. Results with one name count as one method.")
    episodes, predictions = Path(episodes).expanduser(), Path(predictions).expanduser()
    document = read_episodes(episodes)
    if track and find_track(track).name != document.spec.track:
        raise UserError(f"{episodes}: holds episodes of the track {document.spec.track}.")
    workload = _drawn_again(episodes, document, data)
    dialect = with_options(
        PLAIN, columns=prediction_columns, time_unit=prediction_time_unit, fps=fps
    )
    aligned = _aligned(predictions, dialect, document, workload)
    found = best_of_each_episode(aligned, workload.track.most_detections)

    inputs = Inputs(workload.inputs.source)
    if features is not None:
        inputs = open_inputs(workload.dataset, InputChoice(("features",), features))
    used, zero_shot = inputs.features or _UNDECLARED, workload.track.is_zero_shot
    stated = stated_lineage(pretrained_on or ["unknown"] * (features is None or zero_shot))
    lineage, names = (list(dict.fromkeys(used.pretrained_on + one)) for one in stated)
    submission = Submission(
        workload=workload,
        origin="self-reported",
        method=MethodInfo(name=name, revision=revision, uses_text=zero_shot),
        features=replace(used, pretrained_on=names),
        leakage=leakage_of(workload.split, lineage, inputs.folder, data or document.origin.data),
        inputs_hash="self-reported",
    )
    check_writable(submission.path(Path(out)).parent)
    return score_and_save(submission, found, Account(), Path(out))


def _drawn_again(path: Path, document: EpisodeFile, data: str | Path | None) -> Workload:
    origin, spec = document.origin, document.spec
    is_drawn = find_track(spec.track).episodes is not None
    choice = EpisodeChoice(
        dataset=document.dataset,
        data=data or origin.data,
        split=origin.split,
        features=origin.features,
        track=spec.track,
        shots=spec.shots,
        seed=spec.seed,
        queries=spec.queries,
        ways=spec.ways if is_drawn else None,
        episodes=spec.count if is_drawn else None,
        negatives=spec.negatives,
    )
    workload = open_workload(choice, InputChoice((), origin.features))
    if describe(workload, origin, document.format_version) != document:
        raise UserError(
            f"{path}: the data in {workload.dataset.folder} does not give these episodes. Either "
            "the file was edited, or the annotations, split or missing videos have changed since."
        )
    return workload


def _aligned(
    path: Path, dialect: Dialect, document: EpisodeFile, workload: Workload
) -> Predictions:
    found, episodes = read_predictions(path, dialect), workload.episodes
    videos = workload.dataset.training | workload.dataset.test
    numbers = _episode_numbers(path, found.video_names, document, workload)
    slots = _slots(path, found.label_names, document, workload.dataset.classes)
    queries = [videos[name] for name in episodes.queries]
    # The last entry serves the videos that are no query.
    durations = np.array([*(video.duration or np.nan for video in queries), np.nan])
    last_ends = np.array(
        [*(max((one.end for one in v.instances), default=np.nan) for v in queries), np.nan]
    )
    lengths = episodes.truth.end - episodes.truth.start
    check_seconds(
        path, found, durations[numbers], last_ends[numbers], lengths, stated=bool(dialect.time_unit)
    )
    ids = episode_ids(episodes, document.format_version)
    if silent := sorted(ids[number] for number in set(range(len(ids))) - set(numbers.tolist())):
        raise UserError(
            f"{path}: has no answer for {len(silent):,} of {len(ids):,} episodes "
            f"({examples(silent, 3)}), and an unfinished file can score too high. Where nothing "
            "was found, write a row that holds only the episode's id, or an empty list in JSON."
        )
    segments = Segments(numbers[found.video], slots[found.label], found.start, found.end)
    if len(slots) and slots.max() < 0:
        raise UserError(
            f"{path}: names only classes that are not tested, such as "
            f"{examples(found.label_names, 3)}. To label such a detector's segments with the novel "
            "classes, use `run --model proposals`: see docs/own-detector.md."
        )
    if not (kept := (segments.video >= 0) & (segments.label >= 0)).all():
        note(
            f"{path}: {(~kept).sum():,} of {len(kept):,} detections are left out, because the "
            "track does not ask about their videos or classes."
        )
    predictions = Predictions(segments.take(kept), found.score[kept])
    check_times(path, predictions.found, durations)
    if dialect.time_unit != "seconds":
        refuse_other_scale(path, episodes.truth, *predictions)
    return predictions


def _episode_numbers(
    path: Path, names: list[str], document: EpisodeFile, workload: Workload
) -> Indices:
    """-1 for a video that is no query, where videos stand for episodes."""
    ids = episode_ids(workload.episodes, document.format_version)
    number_of = {name: number for number, name in enumerate(ids)}
    of_video: dict[str, int] = {}
    if document.classes:
        of_video = {query: number for number, query in enumerate(workload.episodes.queries)}
    numbers = {
        name: number_of.get(name.lower(), of_video.get(find_id(canonical_id(name), of_video) or ""))
        for name in names
    }
    strays = [name for name, number in numbers.items() if number is None]
    # Every query must be answered, so a misspelt video cannot pass for one that is not asked about.
    if strays and (not of_video or len(strays) == len(names)):
        raise UserError(
            f"{path}: made for other episodes, or not keyed by episode id. It has "
            f"{examples(strays, 3)}; the episode file has {examples(number_of, 3)}."
        )
    return np.array([-1 if one is None else one for one in map(numbers.get, names)], np.int64)


def _slots(path: Path, labels: list[str], document: EpisodeFile, known: list[str]) -> Indices:
    """-1 for a `known` class that is not offered, where classes go by name."""
    ways = document.spec.ways
    slot_of = dict.fromkeys(map(label_key, known if document.classes else ()), -1)
    slot_of |= {text: slot for slot in range(ways) for text in (f"{slot}", f"{slot}.0")}
    slot_of |= {label_key(name): slot for slot, name in enumerate(document.classes or ())}
    slots = {label: slot_of.get(label, slot_of.get(label_key(label))) for label in labels}
    if strays := [label for label, slot in slots.items() if slot is None]:
        among = "`classes`, or its name" if document.classes else "supports"
        raise UserError(
            f"{path}: a label is a class's place, from 0 to {ways - 1}, in the episode's {among}; "
            f"unlike {examples(strays)}."
        )
    return np.array([slots[label] for label in labels], np.int64)

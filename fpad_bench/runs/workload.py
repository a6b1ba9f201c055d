"""The part of a run that no method affects: data, split and episodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import digest
from fpad_bench.common.progress import note
from fpad_bench.data import reference
from fpad_bench.data.dataset import Dataset, load_dataset
from fpad_bench.data.records import Video
from fpad_bench.protocol.episodes import Episodes, episodes_for
from fpad_bench.protocol.tracks import Track, find_track
from fpad_bench.protocol.training_set import development_queries
from fpad_bench.results.result import EpisodeInfo, SplitInfo, TrainingInfo
from fpad_bench.runs.inputs import InputChoice, Inputs, open_inputs
from fpad_bench.runs.spec import EpisodeChoice
from fpad_bench.splits.base_time import Piece, base_pieces, lost_instances
from fpad_bench.splits.split import Split, load_split

#: Data sets and inputs that have been read, for a caller that prepares many runs.
Opened = dict[Any, Any]


@dataclass(frozen=True)
class Workload:
    """`changed` counts the episodes that would be others without the `missing` videos."""

    dataset: Dataset
    split: Split
    inputs: Inputs
    episodes: Episodes
    pieces: list[Piece]
    training_info: TrainingInfo
    missing: list[str]
    changed: int

    def note_missing(self) -> None:
        if self.missing:
            note(
                f"{len(self.missing):,} video(s) missing ({examples(self.missing, 3)}): "
                f"{self.changed:,} episode(s) differ from those of the full set."
            )

    @property
    def track(self) -> Track:
        return find_track(self.episodes.spec.track)

    @property
    def split_info(self) -> SplitInfo:
        split = self.split
        return SplitInfo(name=split.name, hash=split.hash, base=split.base, novel=split.novel)

    @property
    def episode_info(self) -> EpisodeInfo:
        return EpisodeInfo(
            **msgspec.structs.asdict(self.episodes.spec),
            fingerprint=self.episodes.fingerprint,
            missing_videos=len(self.missing),
            changed_episodes=self.changed,
            supports="ucf101" if self.inputs.source.supports else msgspec.UNSET,
        )


def open_workload(
    choice: EpisodeChoice, wanted: InputChoice, opened: Opened | None = None
) -> Workload:
    opened = {} if opened is None else opened
    spec = choice.episode_spec
    place = choice.dataset, choice.data, choice.features == reference.NAME
    if place not in opened:
        opened[place] = load_dataset(choice.dataset, choice.data, choice.features)
    dataset = opened[place]
    split = _split_of(choice, dataset)
    if (place, wanted) not in opened:
        opened[place, wanted] = open_inputs(dataset, wanted)
    inputs = opened[place, wanted]

    def at_hand(videos: Mapping[str, Video]) -> dict[str, Video]:
        return {name: video for name, video in videos.items() if inputs.source.has(name)}

    development = spec.queries == "training"
    queries = development_queries(dataset.training, split) if development else dataset.test
    training, outside = at_hand(dataset.training), inputs.source.supports
    episodes = episodes_for(spec, split.novel, at_hand(queries), outside or training, split.base)
    missing = [name for name in dataset.training | dataset.test if not inputs.source.has(name)]
    changed = 0
    if missing:
        complete = episodes_for(spec, split.novel, queries, outside or dataset.training, split.base)
        changed = len(complete) - len(episodes) or int((complete.hashes != episodes.hashes).sum())

    trained_on = [video for name, video in training.items() if name not in queries]
    pieces, info = training_data(trained_on, split.base)
    return Workload(dataset, split, inputs, episodes, pieces, info, missing, changed)


def training_data(videos: list[Video], classes: list[str]) -> tuple[list[Piece], TrainingInfo]:
    """What is left of the videos once the time of all other classes is cut out."""
    pieces, losses = base_pieces(videos, set(classes)), lost_instances(videos, set(classes))
    return pieces, TrainingInfo(
        hash=digest([(one.video, one.start, str(one.end), one.instances) for one in pieces]),
        instances=sum(len(piece.instances) for piece in pieces),
        lost={name: lost for name, (lost, _) in losses.items() if lost},
    )


def _split_of(choice: EpisodeChoice, dataset: Dataset) -> Split:
    if len(names := choice.splits) > 1:
        raise UserError(
            f"{choice.split} is a family of splits ({examples(names, 3)}). Name one of them, or "
            "run all of them with the command `run`, or in a sweep."
        )
    split = load_split(dataset.name, names[0], choice.data)
    if unknown := sorted({*split.base, *split.novel} - {*dataset.classes}):
        raise UserError(
            f"The annotations in {dataset.folder} lack these classes of split {split.name}: "
            f"{examples(unknown)}. Use the annotations that the split was made for."
        )
    return split

"""The part of a run that no method affects: data, split and episodes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.dataset import Dataset, load_dataset
from fpad_bench.data.records import Video
from fpad_bench.protocol.episodes import Episodes, draw_episodes
from fpad_bench.protocol.training_set import Piece, base_pieces, development_queries
from fpad_bench.results.result import EpisodeInfo, SplitInfo
from fpad_bench.runs.inputs import Inputs, open_inputs
from fpad_bench.runs.spec import EpisodeChoice, RunSpec
from fpad_bench.splits.split import Split, load_split


@dataclass(frozen=True)
class Benchmark:
    """`changed` counts the episodes that would be others without the `missing` videos."""

    dataset: Dataset
    split: Split
    inputs: Inputs
    episodes: Episodes
    pieces: list[Piece]
    missing: list[str]
    changed: int

    def note_missing(self) -> None:
        if self.missing:
            note(
                f"{len(self.missing):,} video(s) missing ({examples(self.missing, 3)}): "
                f"{self.changed:,} episode(s) differ from those of the full set."
            )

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


def open_benchmark(
    choice: EpisodeChoice, accepted: Collection[str], opened: dict[Any, Any] | None = None
) -> Benchmark:
    """`accepted` is the method's `inputs`. Calls given one `opened` read their data only once."""
    opened = {} if opened is None else opened
    spec = choice.episode_spec
    if (place := (choice.dataset, choice.data)) not in opened:
        opened[place] = load_dataset(*place)
    dataset = opened[place]
    development = spec.queries == "training"
    split_name = choice.split or ("dev1" if development else "randomSplit1")
    split = load_split(dataset.name, split_name, choice.data)
    if unknown := sorted({*split.base, *split.novel} - {*dataset.classes}):
        raise UserError(
            f"The annotations in {dataset.folder} lack these classes of split {split.name}: "
            f"{examples(unknown)}. Use the annotations that the split was made for."
        )
    on_video = (choice.backbone, choice.supports) if isinstance(choice, RunSpec) else None
    content = place, choice.features, on_video, tuple(accepted)
    if content not in opened:
        opened[content] = open_inputs(dataset, choice, accepted)
    inputs = opened[content]

    def at_hand(videos: Mapping[str, Video]) -> dict[str, Video]:
        return {name: video for name, video in videos.items() if inputs.source.has(name)}

    queries = development_queries(dataset.training, split) if development else dataset.test
    training = at_hand(dataset.training)
    outside = inputs.source.supports
    episodes = draw_episodes(split.novel, at_hand(queries), outside or training, spec)
    missing = [name for name in dataset.training | dataset.test if not inputs.source.has(name)]
    changed = 0
    if missing:
        complete = draw_episodes(split.novel, queries, outside or dataset.training, spec)
        changed = int((complete.hashes != episodes.hashes).sum())
    trained_on = (video for name, video in training.items() if name not in queries)
    pieces = base_pieces(trained_on, set(split.base))
    return Benchmark(dataset, split, inputs, episodes, pieces, missing, changed)

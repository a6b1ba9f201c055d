"""Everything that a user chooses about one run. Commands and plans take their options from here."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from fpad_bench.common.errors import UserError
from fpad_bench.protocol.tracks import FIVE_WAY, TRACKS, find_track
from fpad_bench.splits.families import family_members
from fpad_bench.splits.split import split_names

if TYPE_CHECKING:
    from fpad_bench.methods.method import Method
    from fpad_bench.protocol.episodes import EpisodeSpec

Queries = Literal["test", "training"]


def _option(kind: Any, meaning: str, default: Any = None) -> Any:
    return field(default=default, metadata={"kind": kind, "meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class EpisodeChoice:
    """An option that is None takes the track's value."""

    dataset: str
    track: str = _option(
        str, f"{', '.join(TRACKS.built_in)} (default: {FIVE_WAY.name})", FIVE_WAY.name
    )
    split: str | Path | None = _option(
        str, "a split or a family, by name or path (default: the first)"
    )
    ways: int | None = _option(int, "classes in an episode (default: the track's)")
    episodes: int | None = _option(int, "how many episodes (default: the track's)")
    negatives: int | None = _option(int, "further episodes, whose query holds none of the classes")
    seed: int = _option(int, "decides the episodes and the training (default: 0)", 0)
    shots: int | None = _option(int, "example clips of each class (default: 1)")
    queries: Queries = _option(Queries, "give `training` to tune without the test videos", "test")
    features: str | Path | None = _option(
        str, "their name or path; needed if there are several sets"
    )
    data: str | Path | None = None

    def __post_init__(self) -> None:
        # NumPy's integers, as from np.arange, would not go into a hash or a result.
        for option in fields(self):
            if option.metadata.get("kind") is int and getattr(self, option.name) is not None:
                object.__setattr__(self, option.name, operator.index(getattr(self, option.name)))

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """From those of a function's or a command's arguments that are fields, and not None."""
        names = (option.name for option in fields(cls))
        return cls(**{name: arguments[name] for name in names if arguments.get(name) is not None})

    @property
    def shot_count(self) -> int:
        return find_track(self.track).shots[0] if self.shots is None else self.shots

    @property
    def episode_spec(self) -> "EpisodeSpec":
        from fpad_bench.protocol.episodes import EpisodeSpec

        track, shots = find_track(self.track), self.shot_count
        if track.ways is None or track.episodes is None:
            if self.ways or self.episodes or self.negatives or shots not in track.shots:
                raise UserError(
                    f"On the {track.name} track, the split and the data decide the episodes. "
                    "Leave out ways, shots, episodes and negatives."
                )
            return EpisodeSpec(track=track.name, shots=shots, seed=self.seed, queries=self.queries)
        count = track.episodes if self.episodes is None else self.episodes
        return EpisodeSpec(
            track=track.name,
            ways=track.ways if self.ways is None else self.ways,
            shots=shots,
            seed=self.seed,
            count=count,
            negatives=track.negatives_for(count) if self.negatives is None else self.negatives,
            queries=self.queries,
        )

    @property
    def splits(self) -> list[str | Path]:
        """The chosen split, or each of the chosen family."""
        if self.split:
            return [*family_members(self.dataset, str(self.split), self.data)] or [self.split]
        tracks = find_track(self.track), FIVE_WAY
        tuning = [track.development_splits[0] for track in tracks if self.queries == "training"]
        for family in tuning or tracks[0].splits[:1]:
            if members := family_members(self.dataset, family, self.data):
                return [members[0]]
        if len(names := split_names(self.dataset, self.data)) == 1:
            return [*names]
        # A user's own data set starts with the split that `splits make` names.
        return [f"{FIVE_WAY.splits[0]}1"]


@dataclass(frozen=True, kw_only=True)
class RunSpec(EpisodeChoice):
    """`settings` override the method's config."""

    model: "str | type[Method]"
    settings: dict[str, Any] = field(default_factory=dict)
    train_on: str | None = _option(str, "train on this other data set, with any overlap left out")
    backbone: str | None = _option(str, "train on raw video, from a C3D checkpoint or random-c3d")
    supports: str | Path | None = _option(str, "a folder of UCF101 clips to take supports from")
    device: str = _option(str, "auto (default), cpu, cuda or cuda:N", "auto")
    max_calls: int | None = _option(int, "stop before the method makes more calls than this")
    tensorboard: str | Path | None = _option(str, "a folder for TensorBoard's curves of training")


def options_of(spec: type[EpisodeChoice]) -> dict[str, Mapping[str, Any]]:
    """Each option's `kind` and `meaning`."""
    return {option.name: option.metadata for option in fields(spec) if option.metadata}

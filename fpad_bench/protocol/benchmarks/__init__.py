"""The benchmarks. Each table of a TOML file here declares one. Nothing here imports NumPy."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from fpad_bench.common.declarations import Declarations
from fpad_bench.data.cards import CARDS
from fpad_bench.protocol.tracks import FIVE_WAY, Track, find_track

if TYPE_CHECKING:
    from fpad_bench.protocol.episodes import EpisodeSpec


class Benchmark(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The runs that a method needs for a place on a board. Each number of shots is one board."""

    name: str
    description: str
    dataset: str
    track: str = FIVE_WAY.name
    #: Each split's hash, by its name.
    splits: dict[str, str]
    #: The track's, unless they are given.
    shots: tuple[int, ...] = ()
    seeds: tuple[int, ...] = ()
    #: Given only where it is not the track's number.
    episodes: int | None = None
    #: The features of the published board, and the methods whose results are published on it.
    features: str | None = None
    methods: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("shots", "seeds"):
            if not getattr(self, name):
                msgspec.structs.force_setattr(self, name, getattr(self.rules, name))

    @property
    def rules(self) -> Track:
        return find_track(self.track)

    def asks(self, dataset: str, split: str, split_hash: str, spec: "EpisodeSpec") -> bool:
        """Whether these episodes are among its own, whatever their seed."""
        return (
            (dataset, spec.track, spec.queries) == (self.dataset, self.track, "test")
            and self.splits.get(split) == split_hash
            and spec.shots in self.shots
            and spec.has_sizes(self.episodes)
        )


def _declared() -> Iterator[Benchmark]:
    """In the order of the data sets. The first of all is the main one."""
    places = {name: place for place, name in enumerate(CARDS)}
    paths = sorted(Path(__file__).parent.glob("*.toml"))
    for path in sorted(paths, key=lambda path: places.get(path.stem, len(places))):
        for name, table in tomllib.loads(path.read_text("utf-8")).items():
            yield msgspec.convert({"name": name, "dataset": path.stem} | table, Benchmark)


BENCHMARKS = Declarations("benchmark", _declared())
find_benchmark = BENCHMARKS.find


def declare_benchmark(benchmark: Benchmark) -> Benchmark:
    """Make `benchmark` known to this process, for `run_benchmark` and for reports."""
    return BENCHMARKS.declare(benchmark)

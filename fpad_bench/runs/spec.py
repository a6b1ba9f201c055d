"""Everything that a user chooses about one run."""

import operator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from fpad_bench.methods.method import Method
from fpad_bench.protocol.episodes import EpisodeSpec


@dataclass(frozen=True, kw_only=True)
class EpisodeChoice:
    """`split` defaults to randomSplit1, or to dev1 for queries from the training subset."""

    dataset: str
    split: str | Path | None = None
    ways: int = 5
    shots: int = 1
    seed: int = 0
    episodes: int = 1000
    negatives: int = 0
    queries: Literal["test", "training"] = "test"
    features: str | Path | None = None
    data: str | Path | None = None

    def __post_init__(self) -> None:
        # NumPy's integers, as from np.arange, would not go into a hash or a result.
        for name in ("ways", "shots", "seed", "episodes", "negatives"):
            object.__setattr__(self, name, operator.index(getattr(self, name)))

    @property
    def episode_spec(self) -> EpisodeSpec:
        return EpisodeSpec(
            ways=self.ways,
            shots=self.shots,
            seed=self.seed,
            count=self.episodes,
            negatives=self.negatives,
            queries=self.queries,
        )


@dataclass(frozen=True, kw_only=True)
class RunSpec(EpisodeChoice):
    """`settings` override the method's recipe. `backbone` runs on raw video, not on features."""

    model: str | type[Method]
    settings: dict[str, Any] = field(default_factory=dict)
    backbone: str | None = None
    #: A folder of UCF101 clips to take the supports from, on raw video.
    supports: str | Path | None = None
    device: str = "auto"

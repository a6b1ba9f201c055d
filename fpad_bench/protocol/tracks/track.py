"""What a track declares. Nothing here imports NumPy, so that `list` stays quick."""

from msgspec import Struct

from fpad_bench.common.errors import UserError
from fpad_bench.data.cards import CARDS, Card
from fpad_bench.metrics.kinds import METRICS, MOST_DETECTIONS


class Track(Struct, frozen=True, kw_only=True):
    """One protocol: how its episodes are drawn, and how they are scored."""

    name: str
    description: str
    source: str = ""
    #: `module:function`, which takes and gives what `episodes.draw_episodes` does.
    draw: str = "fpad_bench.protocol.episodes:draw_episodes"
    #: `module:function` like `episodes.drawn_classes`, if the annotations play no part in which
    #: classes an episode offers. Checks then hold a result to it.
    offers: str | None = None
    #: Whether episodes offer the base classes too. `draw` then gets them as `base`.
    offers_base: bool = False
    #: These two are None where the split and the data decide them.
    ways: int | None
    episodes: int | None
    #: Further episodes, whose query holds none of their classes.
    negatives: int = 0
    #: The first of each of these is the default.
    shots: tuple[int, ...] = (1, 5)
    seeds: tuple[int, ...] = (0, 1, 2)
    #: Splits, or families of them.
    splits: tuple[str, ...] = ("randomSplit",)
    development_splits: tuple[str, ...] = ("dev",)
    #: How many of an episode's detections count; None for all.
    most_detections: int | None = MOST_DETECTIONS
    #: The names of the metrics that its boards show. The first ranks.
    metrics: tuple[str, ...] = ("pooled", "episode")
    #: The tIoU thresholds over which they are averaged; () for the data set's own.
    tiou: tuple[float, ...] = (0.5,)

    def __post_init__(self) -> None:
        ranking, *_ = map(METRICS.find, self.metrics)
        if not ranking.replicates:
            raise UserError(f"{ranking.name} has no `replicates`, so it cannot rank a track.")

    @property
    def is_zero_shot(self) -> bool:
        return self.shots == (0,)

    def negatives_for(self, episodes: int) -> int:
        """A shorter run keeps the share of negatives."""
        return episodes * self.negatives // self.episodes if self.episodes else self.negatives

    def ranking_tiou(self, dataset: str) -> tuple[float, ...]:
        return self.tiou or CARDS.get(dataset, Card()).tiou

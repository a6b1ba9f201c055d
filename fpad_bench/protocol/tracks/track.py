"""What a track declares. Nothing here imports NumPy, so that `list` stays quick."""

from msgspec import Struct


class Track(Struct, frozen=True, kw_only=True):
    """One protocol: how its episodes are drawn, what is published, and what ranks."""

    name: str
    description: str
    source: str
    #: `module:function`, which takes and gives what `episodes.draw_episodes` does.
    draw: str = "fpad_bench.protocol.episodes:draw_episodes"
    #: These two are None where the split and the data decide them.
    ways: int | None
    episodes: int | None
    #: Further episodes, whose query holds none of their classes.
    negatives: int = 0
    #: The first of each of these is the default.
    shots: tuple[int, ...] = (1, 5)
    seeds: tuple[int, ...] = (0, 1, 2)
    #: Splits, or families of them.
    splits: tuple[str, ...]
    development_splits: tuple[str, ...]
    #: How many of an episode's detections count; None for all.
    most_detections: int | None = 300
    #: Pooled mAP ranks, averaged over these tIoU thresholds or over the data set's own below.
    tiou: tuple[float, ...] = (0.5,)
    tiou_by_dataset: dict[str, tuple[float, ...]] = {}
    #: What is shown beside it: "episode" or "positives" of the metrics, or each of "thresholds".
    beside: str = "episode"

    @property
    def is_zero_shot(self) -> bool:
        return self.shots == (0,)

    def ranking_tiou(self, dataset: str) -> tuple[float, ...]:
        return self.tiou_by_dataset.get(dataset, self.tiou)

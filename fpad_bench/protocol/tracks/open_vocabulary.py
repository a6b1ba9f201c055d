"""Zero-shot without its two helps: videos without a novel class, and base classes, are asked."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from fpad_bench.metrics.kinds import POOLED, Side, declare_metric
from fpad_bench.protocol.tracks.zero_shot import TRACK as ZERO_SHOT

if TYPE_CHECKING:
    from fpad_bench.data.records import Video
    from fpad_bench.protocol.episodes import Episodes, EpisodeSpec

_SIDES: dict[Side, str] = {"novel": "the novel", "base": "the base", "all": "all"}
for _side, _classes in _SIDES.items():
    declare_metric(
        replace(POOLED, name=_side, side=_side, meaning=f"is the mean over {_classes} classes")
    )

TRACK = replace(
    ZERO_SHOT,
    name="open-vocabulary",
    description="Given only the names of all classes, old and new, find them in every test video.",
    source="The F-PAD paper's generalised setting (section 2.2)",
    draw=f"{__name__}:every_video",
    offers_base=True,
    metrics=tuple(_SIDES),
)


def every_video(
    novel: Sequence[str],
    query_videos: Mapping[str, "Video"],
    support_videos: Mapping[str, "Video"],
    spec: "EpisodeSpec",
    base: Sequence[str],
) -> "Episodes":
    from fpad_bench.protocol.episodes import without_supports

    return without_supports(novel, query_videos, spec, base)

"""What every source of clips offers."""

from collections.abc import Collection

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import digest
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.records import Video
from fpad_bench.protocol.views import Clip


class Source:
    """Clips that have a duration and no content."""

    def __init__(self, dataset: Dataset) -> None:
        self._videos = dataset.training | dataset.test
        #: Videos from outside the data set that give all supports, if there are any.
        self.supports: dict[str, Video] = {}

    def has(self, video: str) -> bool:
        return True

    def digest(self, videos: Collection[str]) -> str:
        """A hash of all that these videos' clips hold."""
        return digest([self.duration(video) for video in sorted(videos)])

    def contents(self, videos: Collection[str]) -> dict[str, str]:
        """A hash of each video's content, which its copies share. Empty where there is none."""
        return {}

    def duration(self, video: str) -> float:
        duration = self._videos[video].duration
        if duration is None:
            raise UserError(
                f"The annotations give no duration for {video}. Add durations, or pass --features."
            )
        return duration

    def whole(self, video: str) -> Clip:
        return Clip(self.duration(video))

    def part(self, video: str, start: float, end: float) -> Clip | None:
        """A clip with nothing in it from outside `start` to `end`, if anything is left."""
        whole = self.whole(video)
        return whole.cut(start, min(end, whole.duration)) if start < whole.duration else None

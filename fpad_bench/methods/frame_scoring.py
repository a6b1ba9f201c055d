"""What the methods share that score every frame and then group frames into segments."""

from torch import Tensor

from fpad_bench.methods.grouping import group_frames
from fpad_bench.methods.layers import stack_supports
from fpad_bench.methods.learned import LearnedMethod
from fpad_bench.methods.learned_settings import LearnedSettings
from fpad_bench.methods.recipes import Count, Share, Weight
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Task


class FrameSettings(LearnedSettings, kw_only=True):
    levels: Count
    contrast: Weight
    nms: Share


class FrameScoring(LearnedMethod):
    """The heads offer `encode`, from a query's cells, and `frame_scores` against supports."""

    test_settings = ("levels", "contrast", "nms")

    def support_features(self, cells: Tensor) -> Tensor:
        """[..., cells, pooled_width] to [..., embedding_width]."""
        return self.trunk.embed(cells.mean(dim=-2))

    def read_query(self, clip: Clip) -> tuple[Tensor, float]:
        cells = self.trunk.timeline(clip, self.settings.buffer_cells)
        return self.heads.encode(cells[None], self.trunk), clip.duration

    def read_support(self, clip: Clip) -> Tensor:
        return self.support_features(self.support_cells(clip))

    def detect(self, task: Task) -> Floats:
        (query, duration), settings = task.query, self.settings
        with self.testing():
            supports = stack_supports(task.supports)
            scores = self.heads.frame_scores(query, supports)[0].T.float().cpu().numpy()
        frame = self.trunk.cell_seconds / self.heads.frames_per_cell
        rows = group_frames(scores, frame, settings.levels, settings.contrast, settings.nms)
        rows[:, :2] = rows[:, :2].clip(0, duration)
        return rows

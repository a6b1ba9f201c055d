"""What the methods share that score every frame and then group frames into segments."""

from torch import Tensor

from fpad_bench.methods.parts.grouping import group_frames
from fpad_bench.methods.parts.layers import stack_supports
from fpad_bench.methods.parts.learned import LearnedMethod
from fpad_bench.methods.parts.prototypes import typical_durations
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Task


class FrameScoring(LearnedMethod):
    """The heads offer `encode`, from a query's cells, and `frame_scores` against supports."""

    test_settings = ("levels", "contrast", "length_weight", "nms")

    def support_features(self, cells: Tensor) -> Tensor:
        """[..., cells, pooled_width] to [..., embedding_width]."""
        return self.trunk.embed(cells.mean(dim=-2))

    def read_query(self, clip: Clip) -> tuple[Tensor, float]:
        cells = self.trunk.timeline(clip, self.settings.buffer_cells)
        return self.heads.encode(cells[None], self.trunk), clip.duration

    def read_support(self, clip: Clip) -> tuple[Tensor, float]:
        return self.support_features(self.support_cells(clip)), clip.duration

    def detect(self, task: Task) -> Floats:
        (query, duration), settings = task.query, self.settings
        with self.testing():
            supports = stack_supports(
                [[features for features, _ in shots] for shots in task.supports]
            )
            scores = self.heads.frame_scores(query, supports)[0].T.float().cpu().numpy()
        frame = self.trunk.cell_seconds / self.heads.frames_per_cell
        rows = group_frames(scores, frame, typical_durations(task.supports), settings)
        rows[:, :2] = rows[:, :2].clip(0, duration)
        return rows

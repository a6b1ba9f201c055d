"""`dense`: training on episodes, and detection in a whole query at once."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.methods.batches import Batch
from fpad_bench.methods.dense.decoding import decode
from fpad_bench.methods.dense.losses import locating_losses, masked_entropy
from fpad_bench.methods.dense.network import Locator, Presence, Query, leads
from fpad_bench.methods.dense.settings import TEST_SETTINGS, DenseSettings
from fpad_bench.methods.examples import Example, class_means
from fpad_bench.methods.learned import LearnedMethod
from fpad_bench.methods.trunk import Trunk
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Task


class Dense(LearnedMethod):
    Settings = DenseSettings
    test_settings = TEST_SETTINGS
    inputs = ("features",)

    def build(self, trunk: Trunk) -> nn.Module:
        return nn.ModuleDict({"locator": Locator(self.settings), "presence": Presence()})

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        """The Locator trains on one present class a buffer, and Presence on all those offered."""
        maps = self.trunk(batch.buffers)
        times = torch.arange(maps.shape[2], device=self.device) + 0.5
        real = (times < batch.lengths[:, None].clamp(min=1)).float()
        query = Query.of(maps, self.trunk.context(maps, batch.classes), real[:, None])
        supports = F.normalize(self.example_cells(batch.supports).mean(dim=2), dim=-1)
        classes = F.normalize(supports.mean(dim=1), dim=-1)

        present = batch.classes_of(torch.ones_like(batch.slots[:, None]))[:, 0].float()
        slot = (present + torch.rand_like(present)).argmax(dim=1)
        rows = torch.arange(len(slot), device=self.device)
        similarity = query.similarity(classes)
        length = batch.support_lengths.log().mean(dim=1)[slot] - batch.stretches.log()
        located = self.heads.locator(
            query, similarity[rows, slot], leads(similarity)[rows, slot], length
        )
        truth = batch.truth * (batch.slots == slot[:, None])[..., None]
        # The likely cells are those of `slot`, so they say nothing of another class that is there.
        judged = (1 - present).scatter(1, slot[:, None], 1)
        presence = self.heads.presence(query, located.logits, classes)
        return locating_losses(located, truth, real) | {
            "presence": masked_entropy(presence, present, judged)
        }

    def read_query(self, clip: Clip) -> tuple[Query, float]:
        cells = self.trunk.length(clip)
        inputs = self.trunk.read(clip, 0, cells * self.trunk.cell_seconds, cells, None)
        maps = self.trunk(inputs[None].to(self.device)).contiguous()
        return Query.of(maps, self.trunk.context(maps), torch.ones_like(maps[:, :1])), clip.duration

    def read_support(self, clip: Clip) -> Example:
        direction = F.normalize(self.support_cells(clip).mean(dim=0), dim=0)
        return Example(direction.cpu().numpy(), clip.duration)

    def detect(self, task: Task) -> Floats:
        (query, duration), settings, cell = task.query, self.settings, self.trunk.cell_seconds
        directions, durations = class_means(task.supports)
        with self.testing():
            classes = F.normalize(torch.tensor(directions, device=self.device), dim=-1)
            length = classes.new_tensor(np.log(durations / cell))
            similarity = query.similarity(classes)
            located = self.heads.locator(query, similarity[0], leads(similarity)[0], length)
            presence = self.heads.presence(query, located.logits, classes).diagonal()
            misfit = (located.reach.sum(dim=1).log() - length[:, None]) ** 2
            log_score = F.logsigmoid(located.logits) - settings.length_weight * misfit
            log_score += settings.presence_weight * F.logsigmoid(presence)[:, None]
            score, reach = log_score.exp().cpu().numpy(), located.reach.cpu().numpy()
        times = np.arange(score.shape[1]) + 0.5
        start, end = ((times + way * reach[:, side]) * cell for side, way in enumerate((-1, 1)))
        return decode(start.clip(0, duration), end.clip(0, duration), score, settings)

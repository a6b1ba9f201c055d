"""`dense`: training on episodes, and detection in a whole query at once."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.methods.dense.decoding import decode
from fpad_bench.methods.dense.losses import locating_losses, masked_entropy
from fpad_bench.methods.dense.network import Identifier, Locator, Query, leads
from fpad_bench.methods.dense.settings import TEST_SETTINGS, DenseSettings
from fpad_bench.methods.parts.batches import Batch
from fpad_bench.methods.parts.learned import LearnedMethod
from fpad_bench.methods.parts.prototypes import Prototype, class_means
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Task


class Dense(LearnedMethod):
    Settings = DenseSettings
    test_settings = TEST_SETTINGS
    inputs = ("features",)

    def build(self, trunk: Trunk) -> nn.Module:
        return nn.ModuleDict({"locator": Locator(self.settings), "identifier": Identifier()})

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        """The Locator trains on one present class a buffer, the Identifier on every instance."""
        maps = self.trunk(batch.buffers)
        times = torch.arange(maps.shape[2], device=self.device) + 0.5
        real = batch.real(times).float()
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
        logits = self.heads.identifier(query, located, classes, similarity)
        covers = batch.covers(times)
        share = (covers / covers.sum(dim=1, keepdim=True).clamp(min=1)).sum(dim=2)
        weight = share[:, None].expand_as(logits)
        identity = masked_entropy(logits, batch.holds(times).mT.float(), weight)
        return locating_losses(located, truth, real) | {"identity": identity}

    def read_query(self, clip: Clip) -> tuple[Query, Clip]:
        # A short query is padded to a buffer, as it would be in training.
        length = self.trunk.length(clip)
        cells = max(length, self.settings.buffer_cells)
        inputs = self.trunk.read(clip, 0, cells * self.trunk.cell_seconds, cells, None)
        maps = self.trunk(inputs[None].to(self.device)).contiguous()
        real = (torch.arange(cells, device=self.device) < length).float()
        return Query.of(maps, self.trunk.context(maps), real[None, None]), clip

    def read_support(self, clip: Clip) -> Prototype:
        direction = F.normalize(self.support_cells(clip).mean(dim=0), dim=0)
        return Prototype(direction.cpu().numpy(), clip.duration)

    def detect(self, task: Task) -> Floats:
        (query, clip), settings, cell = task.query, self.settings, self.trunk.cell_seconds
        directions, durations = class_means(task.supports)
        with self.testing():
            classes = F.normalize(torch.tensor(directions, device=self.device), dim=-1)
            length = classes.new_tensor(np.log(durations / cell))
            similarity = query.similarity(classes)
            located = self.heads.locator(query, similarity[0], leads(similarity)[0], length)
            identity = self.heads.identifier(query, located, classes, similarity).diagonal().T
            misfit = (located.reach.sum(dim=1).log() - length[:, None]) ** 2
            misfit *= "length" not in settings.without
            log_score = F.logsigmoid(located.logits) - settings.length_weight * misfit
            log_score += settings.identity_weight * F.logsigmoid(identity)
            cells = self.trunk.length(clip)
            score, reach = (x[..., :cells].cpu().numpy() for x in (log_score.exp(), located.reach))
        times = np.arange(score.shape[1]) + 0.5
        start, end = ((times + way * reach[:, side]) * cell for side, way in enumerate((-1, 1)))
        return decode(start.clip(0, clip.duration), end.clip(0, clip.duration), score, settings)

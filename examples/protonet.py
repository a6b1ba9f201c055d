import numpy as np
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader

import fpad_bench


class ProtoNet(fpad_bench.Method):
    revision = 1

    class Settings(fpad_bench.MethodSettings):
        steps: int = 200
        learning_rate: float = 0.001
        workers: int = 0

    def train(self, data):
        width = self.setup.feature_width
        self.weight = torch.eye(width, requires_grad=True)  # the embedding starts as the identity
        optimiser = torch.optim.Adam([self.weight], self.settings.learning_rate)
        episodes = fpad_bench.TrainingEpisodes(data, self.settings.steps)
        for episode in DataLoader(episodes, batch_size=None, num_workers=self.settings.workers):
            prototypes = self.embed(episode.supports.mean(dim=(1, 2)))  # [ways, width]
            similarity = self.embed(episode.buffers) @ prototypes.T  # [buffers, cells, ways]
            times = torch.arange(similarity.shape[1]) + 0.5
            real, targets = episode.real(times), episode.holds(times).float()
            loss = F.binary_cross_entropy_with_logits(10 * (similarity[real] - 0.5), targets[real])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    def embed(self, features):
        return F.normalize(torch.as_tensor(features) @ self.weight, dim=-1)

    @torch.no_grad()
    def detect(self, task):
        query, rows = task.query, []
        features = torch.from_numpy(query.features)
        for label, clips in enumerate(task.supports):
            prototype = self.embed(np.mean([clip.features.mean(axis=0) for clip in clips], axis=0))
            seconds = np.mean([clip.duration for clip in clips])
            size = int(np.clip(round(seconds / query.stride), 1, len(features)))
            windows = F.avg_pool1d(features.T, size, stride=1).T  # as long as the supports
            scores = self.embed(windows) @ prototype
            reach = size // 2  # keep a window only if none this near is better
            peaks = scores == F.max_pool1d(scores[None], 2 * reach + 1, 1, reach)[0]
            starts = query.centres[: len(scores)][peaks.numpy()] - query.stride / 2
            for start, score in zip(starts, scores[peaks].tolist(), strict=True):
                rows.append((max(start, 0), start + size * query.stride, label, score))
        return rows

"""Training episodes, drawn from the base classes the way test episodes are from the novel."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fpad_bench.methods.parts.learned_settings import LearnedSettings
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.protocol.views import TrainingSet, TrainingVideo


class Batch(NamedTuple):
    """Buffers that share one set of supports. Times are cells from each buffer's start.

    `truth` is [buffer, instance, 2], padded with empty segments. `slots` gives each instance's
    class among the supports, or -1. A buffer holds video up to its `lengths`, and each of its
    cells spans `stretches` ordinary cells. It was drawn to show one of the base `classes`.
    """

    buffers: Tensor
    lengths: Tensor
    stretches: Tensor
    classes: Tensor
    truth: Tensor
    slots: Tensor
    supports: Tensor
    support_lengths: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=True) for part in self))

    def real(self, times: Tensor) -> Tensor:
        """[buffer, time]: whether there is video, and not padding, at each of `times`."""
        return times < self.lengths[:, None].clamp(min=1)

    def covers(self, times: Tensor) -> Tensor:
        """[buffer, time, instance]: whether each instance covers each of `times`."""
        start, end = self.truth[:, None].unbind(-1)
        return (start <= times[:, None]) & (times[:, None] < end)

    def holds(self, times: Tensor) -> Tensor:
        """[buffer, time, ways]: whether an instance of each class covers each of `times`."""
        return self.classes_of(self.covers(times))

    def classes_of(self, flags: Tensor) -> Tensor:
        """Flags by instance, [buffer, n, instance], as flags by class, [buffer, n, ways]."""
        ways = torch.arange(len(self.supports), device=flags.device)
        return flags.float() @ (self.slots[..., None] == ways).float() > 0


class BatchSampler:
    """Batch `step` depends on the seed and on `step` alone, so training can resume anywhere."""

    def __init__(self, data: TrainingSet, trunk: Trunk, settings: LearnedSettings) -> None:
        self.data, self.trunk, self.settings = data, trunk, settings
        self.holders: dict[int, list[int]] = {}
        for index, video in enumerate(data.videos):
            for label in np.unique(video.labels).tolist():
                self.holders.setdefault(label, []).append(index)

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.data.seed, step])
        classes = rng.permutation(sorted(self.holders))[: self.data.ways]
        slot_of = np.full(self.data.classes, -1)
        slot_of[classes] = np.arange(len(classes))
        examples, candidates = [], []
        for label in classes:
            videos = rng.permutation(self.holders[label])
            shots = self.settings.train_shots
            if self.data.examples:
                own = self.data.examples[label]
                examples += [own[index] for index in np.resize(rng.permutation(len(own)), shots)]
                candidates.append(videos)
                continue
            # The last video gives no support, if there is another, and so can be the query.
            givers = videos[: min(shots, max(len(videos) - 1, 1))]
            candidates.append(videos[len(givers) :] if len(videos) > 1 else videos)
            for index in np.resize(givers, shots):
                video = self.data.videos[index]
                examples.append(video.clip.cut(*_any_instance(video, label, rng)))
        buffers = []
        stretches = np.exp(rng.uniform(-1, 1, self.settings.batch) * self.settings.stretch)
        shown = rng.integers(len(classes), size=self.settings.batch)
        for slot, stretch in zip(shown, stretches, strict=True):
            video = self.data.videos[candidates[slot][rng.integers(len(candidates[slot]))]]
            inputs, length, truth, labels = self._buffer(video, classes[slot], stretch, rng)
            buffers.append((inputs, length, truth, torch.from_numpy(slot_of[labels])))
        inputs_, lengths, truths, slots = zip(*buffers, strict=True)
        supports = torch.stack([self.trunk.read_example(clip, rng) for clip in examples])
        support_lengths = torch.tensor([float(clip.duration) for clip in examples])
        return Batch(
            torch.stack(inputs_),
            torch.tensor(lengths),
            torch.from_numpy(stretches).float(),
            torch.from_numpy(classes[shown]),
            pad_sequence(list(truths), batch_first=True),
            pad_sequence(list(slots), batch_first=True, padding_value=-1),
            supports.unflatten(0, (len(classes), -1)),
            support_lengths.view(len(classes), -1) / self.trunk.cell_seconds,
        )

    def _buffer(
        self, video: TrainingVideo, label: int, stretch: float, rng: np.random.Generator
    ) -> tuple[Tensor, float, Tensor, np.ndarray]:
        cells, duration = self.settings.buffer_cells, video.clip.duration
        cell = self.trunk.cell_seconds * stretch
        span = cells * cell
        first, last = _any_instance(video, label, rng)
        start = np.clip(rng.uniform(*sorted((last - span, first))), 0, max(duration - span, 0))
        whole = (video.segments - start) / cell
        truth = whole.clip(0, cells)
        seen = np.diff(truth)[:, 0] >= 0.5 * np.minimum(np.diff(whole)[:, 0], cells)
        inputs = self.trunk.read(video.clip, start, start + span, cells, rng)
        length = float(min((duration - start) / cell, cells))
        return inputs, length, torch.from_numpy(truth[seen]).float(), video.labels[seen]


def _any_instance(video: TrainingVideo, label: int, rng: np.random.Generator) -> np.ndarray:
    segments = video.segments[video.labels == label]
    return segments[rng.integers(len(segments))]

"""Training episodes, drawn from the base classes the way test episodes are from the novel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from fpad_bench.methods.parts.feature_reader import FeatureReader
from fpad_bench.methods.parts.learned_settings import TrainingSettings
from fpad_bench.methods.parts.trunk import Reader
from fpad_bench.protocol.views import Clip, TrainingSet, TrainingVideo


class Batch(NamedTuple):
    """One training episode: supports, and buffers (stretches of query video) to search for them.

    Times are cells from each buffer's start. A slot is a class's place among the supports.
    """

    #: [buffers, cells, width]
    buffers: Tensor
    #: [buffers]: the cells that hold video. Padding follows.
    lengths: Tensor
    #: [buffers]: how many ordinary cells each cell spans.
    stretches: Tensor
    #: [buffers]: the base class that each buffer was drawn to show.
    classes: Tensor
    #: [buffers, instances, 2]: starts and ends, padded with empty segments.
    truth: Tensor
    #: [buffers, instances]: each instance's slot, or -1 for other classes and for padding.
    slots: Tensor
    #: [ways, shots, 16, width]: 16 steps, spread evenly over each support.
    supports: Tensor
    #: [ways, shots]: in ordinary cells.
    support_lengths: Tensor
    #: [ways]: the base class in each slot.
    offered: Tensor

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


class TrainingEpisodes(Dataset[Batch]):
    """Episodes of the base classes, for `DataLoader(episodes, batch_size=None)`.

    Each is a `Batch`, and depends on `data.seed` and its index alone, so any number of workers
    gives the same episodes. A buffer and the supports of its class come from different videos
    where the class has several. In one-way episodes, half of the buffers show another class.

    Args:
        data: What `Method.train` gets.
        count: How many episodes there are.
        shots: Supports for each class.
        buffers: Buffers in each episode.
        cells: The length of a buffer.
        stretch: Each buffer's time is stretched by a random factor of up to exp(±stretch).
        reader: What turns clips into tensors. By default a cell is one row of features.
    """

    def __init__(
        self,
        data: TrainingSet,
        count: int = 1000,
        *,
        shots: int = 1,
        buffers: int = 8,
        cells: int = 128,
        stretch: float = 0.0,
        reader: Reader | None = None,
    ) -> None:
        self.data, self.count, self.shots = data, count, shots
        self.buffers, self.cells, self.stretch = buffers, cells, stretch
        if reader is None:
            reader = FeatureReader(float(np.median([one.clip.stride for one in data.videos])))
        self.reader = reader
        self.holders = videos_by_class(data)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Batch:
        rng = np.random.default_rng([self.data.seed, range(self.count)[index]])
        order = rng.permutation(sorted(self.holders))
        offered = order[: self.data.ways]
        slot_of = np.full(self.data.classes, -1)
        slot_of[offered] = np.arange(len(offered))
        examples, candidates = [], dict(self.holders)
        for label in offered.tolist():
            clips, candidates[label] = self._supports(label, rng)
            examples += clips

        stretches = np.exp(rng.uniform(-1, 1, self.buffers) * self.stretch)
        shown = offered[rng.integers(len(offered), size=self.buffers)]
        if len(offered) == 1 < len(order):
            others = rng.choice(order[1:], self.buffers)
            shown = np.where(rng.random(self.buffers) < 0.5, shown, others)
        drawn = []
        for label, stretch in zip(shown, stretches, strict=True):
            video = self.data.videos[candidates[label][rng.integers(len(candidates[label]))]]
            drawn.append(self._buffer(video, label, stretch, rng))
        inputs, lengths, truths, labels = zip(*drawn, strict=True)
        slots = [torch.from_numpy(slot_of[own]) for own in labels]
        supports = torch.stack([self.reader.read_example(clip, rng) for clip in examples])
        seconds = torch.tensor([float(clip.duration) for clip in examples])
        return Batch(
            buffers=torch.stack(inputs),
            lengths=torch.tensor(lengths),
            stretches=torch.from_numpy(stretches).float(),
            classes=torch.from_numpy(shown),
            truth=pad_sequence(list(truths), batch_first=True),
            slots=pad_sequence(slots, batch_first=True, padding_value=-1),
            supports=supports.unflatten(0, (len(offered), -1)),
            support_lengths=seconds.view(len(offered), -1) / self.reader.cell_seconds,
            offered=torch.from_numpy(offered),
        )

    @staticmethod
    def collate(episodes: Sequence[Batch]) -> Batch:
        """A `collate_fn` for a loader with a `batch_size`: every field gets a first axis."""

        def padded(parts: list[Tensor], value: int) -> Tensor:
            by_instance = [part.transpose(0, 1) for part in parts]
            return pad_sequence(by_instance, True, value).transpose(1, 2)

        truth = padded([episode.truth for episode in episodes], 0)
        slots = padded([episode.slots for episode in episodes], -1)
        even = [
            episode._replace(truth=own_truth, slots=own_slots)
            for episode, own_truth, own_slots in zip(episodes, truth, slots, strict=True)
        ]
        return Batch(*map(torch.stack, zip(*even, strict=True)))

    def _supports(self, label: int, rng: np.random.Generator) -> tuple[list[Clip], list[int]]:
        """A class's supports, and the videos that are left to be its queries."""
        videos = rng.permutation(self.holders[label]).tolist()
        if self.data.examples:
            own = self.data.examples[label]
            return [own[at] for at in np.resize(rng.permutation(len(own)), self.shots)], videos
        # The last video gives no support, if there is another, and so can be the query.
        givers = videos[: min(self.shots, max(len(videos) - 1, 1))]
        chosen = [self.data.videos[at] for at in np.resize(givers, self.shots)]
        clips = [video.clip.cut(*_any_instance(video, label, rng)) for video in chosen]
        return clips, videos[len(givers) :] or videos

    def _buffer(
        self, video: TrainingVideo, label: int, stretch: float, rng: np.random.Generator
    ) -> tuple[Tensor, float, Tensor, np.ndarray]:
        cells, duration = self.cells, video.clip.duration
        cell = self.reader.cell_seconds * stretch
        span = cells * cell
        first, last = _any_instance(video, label, rng)
        start = np.clip(rng.uniform(*sorted((last - span, first))), 0, max(duration - span, 0))
        whole = (video.segments - start) / cell
        truth = whole.clip(0, cells)
        seen = np.diff(truth)[:, 0] >= 0.5 * np.minimum(np.diff(whole)[:, 0], cells)
        inputs = self.reader.read(video.clip, start, start + span, cells, rng)
        length = float(min((duration - start) / cell, cells))
        return inputs, length, torch.from_numpy(truth[seen]).float(), video.labels[seen]


def training_episodes(
    data: TrainingSet, reader: Reader, settings: TrainingSettings
) -> TrainingEpisodes:
    """One episode for each training step of a built-in method."""
    return TrainingEpisodes(
        data,
        settings.steps,
        shots=settings.train_shots,
        buffers=settings.batch,
        cells=settings.buffer_cells,
        stretch=settings.stretch,
        reader=reader,
    )


def videos_by_class(data: TrainingSet) -> dict[int, list[int]]:
    """For each label, the indices of the videos that hold it."""
    holders: dict[int, list[int]] = {}
    for index, video in enumerate(data.videos):
        for label in np.unique(video.labels).tolist():
            holders.setdefault(label, []).append(index)
    return holders


def _any_instance(video: TrainingVideo, label: int, rng: np.random.Generator) -> np.ndarray:
    segments = video.segments[video.labels == label]
    return segments[rng.integers(len(segments))]

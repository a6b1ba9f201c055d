from functools import partial

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from fpad_bench import Clip, TrainingEpisodes
from fpad_bench.protocol.views import Rows, TrainingSet, TrainingVideo
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.training import training_set


def marked(ways):
    """Column 0 is the class plus 1 inside an instance, and column 1 the video's number."""
    videos = []
    for number in range(12):
        label, segments = number % 4, np.array([[10.0, 14], [20, 26], [30, 33]])[: 1 + number % 3]
        values = np.zeros((100, 2), np.float32)
        values[:, 1] = number
        for start, end in segments.astype(int):
            values[2 * start : 2 * end, 0] = label + 1
        clip = Clip(50.0, partial(Rows, values, 0.25, 0.5))
        videos.append(TrainingVideo(clip, segments, np.full(len(segments), label)))
    return TrainingSet(videos, 4, ways, seed=0)


@pytest.mark.parametrize("stretch", [0, 0.5])
def test_labels_and_times_fit_the_features(stretch):
    episodes = list(TrainingEpisodes(marked(3), 10, shots=2, cells=160, stretch=stretch))
    assert len(episodes) == 10
    times = torch.arange(160) + 0.5
    for episode in episodes:
        assert episode.supports.shape == (3, 2, 16, 2)
        assert (episode.supports[..., 0] == episode.offered[:, None, None] + 1).all()
        shown = (episode.buffers[..., :1] - 0.5 * (episode.offered + 1)) > 0
        own = episode.classes[:, None, None] == episode.offered
        assert torch.equal(episode.holds(times), shown & own)
        assert not torch.isin(episode.buffers[:, 0, 1], episode.supports[..., 1]).any()


def test_about_half_of_the_one_way_buffers_lack_the_class():
    present = [(one.slots == 0).any(dim=1) for one in TrainingEpisodes(marked(1), 30)]
    assert 0.4 < torch.cat(present).float().mean() < 0.6


def test_episodes_with_unlike_counts_of_instances_collate():
    episodes = TrainingEpisodes(marked(3), 6, buffers=1)
    (whole,) = DataLoader(episodes, batch_size=6, collate_fn=episodes.collate)
    counts = [episode.slots.shape[1] for episode in episodes]
    assert len(set(counts)) > 1
    assert (whole.slots >= 0).sum(dim=(1, 2)).tolist() == counts
    assert torch.equal(whole.truth[0, :, : counts[0]], episodes[0].truth)


def test_a_spawned_worker_gives_the_same_episodes(tiny):
    del tiny["out"]
    episodes = TrainingEpisodes(training_set(prepare(RunSpec(model="cdc", **tiny))), 3)
    loader = DataLoader(episodes, batch_size=None, num_workers=1, multiprocessing_context="spawn")
    torch.testing.assert_close(list(loader), list(episodes), rtol=0, atol=0)

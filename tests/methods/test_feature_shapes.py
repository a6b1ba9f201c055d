"""Features of another width or a finer stride must look alike to the learned methods."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from fpad_bench import Clip, Setup
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.parts.feature_reader import FeatureReader, cell_seconds_for
from fpad_bench.methods.parts.whitening import reduction_of, whitening_of
from fpad_bench.methods.registry import find_method
from fpad_bench.protocol.views import Rows, TrainingSet, TrainingVideo

RNG = np.random.default_rng(0)
VIDEOS = np.float32(RNG.standard_normal((6, 150, 128)) / np.arange(1, 129) ** 0.7)


def training_set(videos, stride, seconds=3.0):
    clips = (Clip(len(one) * stride, partial(Rows, one, stride / 2, stride)) for one in videos)
    segments = np.array([[8, 8 + seconds]])
    videos = [TrainingVideo(clip, segments, np.array([at % 2])) for at, clip in enumerate(clips)]
    return TrainingSet(videos, 2, 2, seed=0)


def cosines(name, data):
    """Between the cells of the first video, as the method's trunk gives them."""
    kind, clip = find_method(name)[1], data.videos[0].clip
    trunk = kind(settings_for(kind, "", {}), Setup(feature_width=clip.features.shape[1])).trunk
    torch.manual_seed(0)
    compact = trunk.fit(data).videos[0].clip.features
    assert len(compact) <= 152
    assert compact.shape[1] <= 256
    cells = trunk.whiten(trunk.read(clip, 0, 100 * trunk.cell_seconds, 100, None))
    return cells @ cells.T


@pytest.mark.parametrize("name", ["fpad", "fpad-plus", "cdc", "matching-network"])
@pytest.mark.parametrize(("width", "repeats"), [(200, 2), (2048, 3)])
def test_a_rotated_finer_and_noisy_copy_gives_the_same_cells(name, width, repeats):
    rng = np.random.default_rng(1)
    rotation = np.linalg.qr(rng.standard_normal((width, 128)))[0].T
    wide = np.float32(VIDEOS @ rotation).repeat(repeats, axis=1)
    wide += 0.1 * wide.std() * rng.standard_normal(wide.shape, np.float32)
    expected = cosines(name, training_set(VIDEOS, 0.4))
    assert (cosines(name, training_set(wide, 0.4 / repeats)) - expected).abs().mean() < 0.015


@pytest.mark.parametrize(
    ("stride", "seconds", "cell"),
    [(0.4, 3, 0.4), (0.04, 3, 0.4), (1.0, 3, 1.0), (0.04, 0.4, 0.1), (0.4, 36, 2.0)],
)
def test_a_cell_is_measured_in_time(stride, seconds, cell):
    assert cell_seconds_for(training_set(VIDEOS, stride, seconds)) == pytest.approx(cell)


@pytest.mark.parametrize("stride", [0.4, 0.13, 0.1])
def test_a_compact_clip_reads_as_the_clip_does_even_past_its_end(stride):
    reader, clip = FeatureReader(0.4, torch.eye(128, 5)), training_set(VIDEOS, stride).videos[0][0]
    whole, compact = (reader.read(one, 0, 80, 200, None) for one in (clip, reader.compact(clip)))
    torch.testing.assert_close(compact, whole, atol=1e-4, rtol=0)


def test_the_reduction_keeps_what_no_base_video_shows():
    torch.manual_seed(0)
    base, novel = torch.randn(500, 1000), torch.randn(50, 1000)
    base[:, 500:] = novel[:, :500] = 0
    reduced = novel @ reduction_of(base, 256)
    assert reduced.norm() / novel.norm() == pytest.approx(1, abs=0.1)


def test_a_large_mean_does_not_raise_the_whitening_floor():
    rows = torch.from_numpy(VIDEOS[0]).double()
    rows -= rows.mean(dim=0)
    settings = SimpleNamespace(whitening=1, whitening_floor=0.1)
    plain, shifted = (whitening_of(one, settings) for one in (rows, rows + 10))
    assert shifted.trace() / plain.trace() == pytest.approx(1, abs=0.02)

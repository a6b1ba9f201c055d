from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fpad_bench.methods.fpad.losses import balanced
from fpad_bench.methods.fpad.segments import apply_offsets, max_over, mean_over, offsets_to
from fpad_bench.methods.parts.grouping import group_frames
from fpad_bench.methods.parts.layers import class_entropy, class_similarity
from fpad_bench.methods.parts.suppression import suppress
from fpad_bench.metrics.segments import tiou


@given(st.integers(0, 600), st.sampled_from([0, 0.3, 0.7]), st.integers(1, 400), st.integers(0, 9))
def test_suppression_equals_plain_greedy_nms(count, threshold, most, seed):
    rng = np.random.default_rng(seed)
    segments = np.cumsum(rng.uniform(0.1, [200, 20], (count, 2)), axis=1)
    score, kept = rng.random(count), []
    for row in np.argsort(-score):
        if not (tiou(*segments[row], *segments[kept].T) > threshold).any():
            kept.append(row)
    assert suppress(segments, score, threshold, most).tolist() == kept[:most]


@given(st.integers(0, 19), st.integers(1, 20))
def test_pooling_covers_the_segments_cells(first, length):
    cells = torch.randn(2, 20, 3, generator=torch.Generator().manual_seed(0))
    last = min(first + length, 20)
    segments = torch.tensor([[[first, last]]] * 2).float()
    assert torch.equal(max_over(cells, segments)[:, 0], cells[:, first:last].amax(dim=1))
    mean = cells[:, first:last].mean(dim=1)
    assert torch.allclose(mean_over(cells, segments)[:, 0], mean, atol=1e-6)


def test_moving_by_the_offsets_reaches_the_target():
    anchors, targets = torch.tensor([[[2.0, 6.0]]]), torch.tensor([[[3.0, 11.0]]])
    offsets = offsets_to(anchors, targets)
    assert offsets[0, 0].tolist() == pytest.approx([0.75, np.log(2)])
    assert torch.allclose(apply_offsets(anchors, offsets, torch.tensor([20.0])), targets)


def test_a_balanced_sample_is_at_most_half_positive():
    positive = torch.arange(100) < torch.tensor([[50], [3]])
    chosen = balanced(positive, ~positive, 16)
    assert chosen.sum(dim=1).tolist() == [16, 16]
    assert (chosen & positive).sum(dim=1).tolist() == [8, 3]


def test_similarity_averages_the_cosines_of_a_class():
    supports = torch.tensor([[[5.0, 0.0], [0.0, 1.0]], [[-1.0, 0.0], [-2.0, 0.0]]])
    assert class_similarity(torch.tensor([3.0, 0.0]), supports).tolist() == [0.5, -1]


def test_a_target_may_have_several_labels_or_be_background():
    logits = torch.tensor([1.0, 2, 5]).log().expand(2, 3)
    entropy = class_entropy(logits, torch.tensor([[True, True], [False, False]]))
    assert entropy.tolist() == pytest.approx([np.log(8 * 4) / 2, np.log(8 / 5)])


def test_frames_group_into_their_runs():
    scores = np.array([[0, 0, 1, 1, 0, 0.0], [0.5, 0, 0, 0, 0, 0]])
    settings = SimpleNamespace(levels=4, contrast=0, length_weight=0, nms=0.9)
    rows = group_frames(scores, 2.0, np.ones(2), settings)
    assert rows[:2].tolist() == [[4, 8, 0, 1], [0, 2, 1, 0.5]]

"""Losses, labels and detections of networks whose weights are set by hand. A cell is a second."""

from math import exp, hypot, log

import numpy as np
import pytest
import torch

from fpad_bench import Clip, Setup, Task
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.fpad import losses
from fpad_bench.methods.fpad.heads import Stage
from fpad_bench.methods.parts.batches import Batch
from fpad_bench.methods.registry import find_method
from fpad_bench.protocol.views import Rows

EAST, NORTH, BETWEEN = [1.0, 0.0], [0.0, 1.0], [0.6, 0.8]
# An EAST cell's cosines to the batch's three supports, and the background's similarity.
LOG_SUM = log(exp(0) + exp(1) + exp(0.6) + exp(0.3))
# A logit of log(3) is a probability of 0.75.
LIKELY = (log(3), 0, 0)
HIT, MISS = -log(0.75), -log(0.25)


def untrained(name, **changes):
    kind = find_method(name)[1]
    return kind(settings_for(kind, "", changes), Setup(feature_width=2))


def batch(truth=((1, 5),), slots=(1,), length=8):
    return Batch(
        buffers=torch.tensor(EAST).expand(1, 8, 2),
        lengths=torch.tensor([float(length)]),
        stretches=torch.ones(1),
        classes=None,
        truth=torch.tensor([truth]).float(),
        slots=torch.tensor([slots]),
        supports=torch.tensor([NORTH, EAST, BETWEEN])[:, None, None].expand(3, 1, 16, 2),
        support_lengths=torch.ones(3, 1),
        offered=torch.arange(3),
    )


def detect(method, query, supports):
    def clip(rows):
        return Clip(len(rows), lambda: Rows(np.float32(rows), 0.5, 1.0))

    encoded = [[method.encode_support(clip(rows)) for rows in shots] for shots in supports]
    return method.detect(Task(method.encode_query(clip(query)), encoded))


@torch.no_grad()
def two_stage(name, first=LIKELY, second=LIKELY, **changes):
    """Each stage gives every segment the same (logit, shift, log length). Anchors are 3 cells."""
    method = untrained(name, anchors=[3], buffer_cells=8, temperature=1, nms=1, **changes)
    heads = method.heads
    for layer, bias in ((heads.anchor_outputs, first), (heads.proposal_outputs, second)):
        layer.weight.zero_()
        layer.bias.copy_(torch.tensor(bias))
    return method


def test_anchor_labels():
    rule = {
        (-1, 10): "ignored",  # tIoU 0.91, but it crosses the buffer's start
        (0, 8): "positive",  # 0.8
        (0, 7.1): "positive",  # 0.71
        (0, 6.9): "ignored",  # 0.69
        (0, 3.1): "ignored",  # 0.31
        (0, 2.9): "negative",  # 0.29
        (12, 18): "positive",  # 0.17, the best for the second instance
        (11, 20): "negative",  # 0.11
        (18, 21): "ignored",  # it reaches into the padding
    }
    episode = batch(truth=((0, 10), (14, 15), (0, 0)), slots=(0, -1, -1), length=20)
    positive, negative, nearest = losses.anchor_labels(torch.tensor([list(rule)]), episode)
    assert positive[0].tolist() == [label == "positive" for label in rule.values()]
    assert negative[0].tolist() == [label == "negative" for label in rule.values()]
    assert nearest[positive].tolist() == [0, 0, 1]


def test_regression_is_smooth_l1_towards_the_truth_on_positives_alone():
    # From (1, 4) to (1, 5) the centre moves by 1/6 of the length, which grows by 4/3.
    segments = torch.tensor([[[1.0, 4], [6, 8], [0, 0]]])
    offsets = torch.tensor([[[0.5, 2], [9, 9], [9, 9]]])
    stage = Stage(segments, torch.zeros(1, 3), offsets)
    regression = (0.5 - 1 / 6) ** 2 / 2 + (2 - log(4 / 3) - 0.5)
    real = torch.tensor([[True, True, False]])
    assert losses.second_stage_loss(stage, real, batch()) == pytest.approx(log(2) + regression / 2)


@pytest.mark.parametrize(("name", "feature_length"), [("fpad", 16), ("fpad-plus", 1)])
def test_the_four_losses_of_equation_4(name, feature_length):
    method = two_stage(name)
    found = {key: one.item() for key, one in method.losses(batch(), method.settings.steps).items()}
    # Anchors (1, 4) and (2, 5) are positive, and (4, 7) and (5, 8) negative.
    first = (2 * HIT + 2 * MISS + 2 * ((1 / 6) ** 2 + log(4 / 3) ** 2) / 2) / 4
    # The eight anchors and the truth are the proposals. Three are positive, of which two must move.
    second = (3 * HIT + 6 * MISS + 2 * (1 / 6 / 0.1 - 0.5 + log(4 / 3) / 0.2 - 0.5)) / 9
    assert found == pytest.approx(
        {
            "first_stage": first,
            "second_stage": second,
            "few_shot": LOG_SUM - (3 * 1 + 6 * 0.3) / 9,
            "adaptation": 0.5 * feature_length * hypot(1 - 1.6 / 3, 1.8 / 3),
        },
        rel=1e-5,
    )
    assert list(method.losses(batch(), 0)) == ["first_stage", "second_stage"]


def test_padding_does_not_count_in_the_adaptation_loss():
    proposals = torch.tensor([[[4.0, 0], [2, 8]], [[3, 4], [90, 90]]])
    real = torch.tensor([[True, True], [True, False]])
    assert losses.adaptation_loss(proposals, real, torch.zeros(2, 1, 2)) == pytest.approx(5)


# Stage 1 moves each anchor on by a cell, and stage 2 doubles its length.
REGRESSING = {"first": (log(3), 1 / 3, 0), "second": (0, 0, log(2) / 0.2)}
REGRESSED = [(0, 4.5), (0, 5.5), (0.5, 6.5), (1.5, 7.5), (2.5, 8), (3.5, 8), (5, 8), (6.5, 8)]
# The mean cosines are 0.6 and 0.8, and the second class's typical length is 4.
SUPPORTS = [[[BETWEEN] * 3], [[EAST] * 2, [BETWEEN] * 8]]


def by_time(rows):
    return np.array(sorted(rows.round(5).tolist()))


def test_fpad_scores_by_the_proposal_and_the_similarity_alone():
    method = two_stage("fpad", **REGRESSING, first_stage_share=0.25, similarity_weight=2)
    score = 0.25 * log(0.75) + 0.75 * log(0.5) + 2 * 0.8
    expected = np.array([(*segment, 1, score) for segment in REGRESSED])
    assert by_time(detect(method, [EAST] * 8, SUPPORTS)) == pytest.approx(expected, abs=1e-4)


def test_fpad_plus_adds_a_margin_over_the_other_classes_and_a_length_prior():
    weights = {"similarity_weight": 2, "margin_weight": 3, "length_weight": 0.5}
    method = two_stage("fpad-plus", **REGRESSING, **weights)
    score = log(0.5) + 2 * 0.8 - 3 * log(1 + exp(0.6 - 0.8))
    expected = np.array([(a, b, 1, score - 0.5 * log((b - a) / 4) ** 2) for a, b in REGRESSED])
    assert by_time(detect(method, [EAST] * 8, SUPPORTS)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("thresholds", "count"), [((0.49, 0.79), 8), ((0.51, 0.79), 0), ((0.49, 0.81), 0)]
)
def test_each_of_the_papers_thresholds_drops_detections(thresholds, count):
    named = dict(zip(("proposal_threshold", "similarity_threshold"), thresholds, strict=True))
    method = two_stage("fpad", **REGRESSING, first_stage_share=0, **named)
    assert len(detect(method, [EAST] * 8, SUPPORTS)) == count


@pytest.mark.parametrize(("name", "pooled"), [("fpad", [5, 4, 0, 0]), ("fpad-plus", [2, 2])])
def test_fpad_pools_by_the_maximum_and_fpad_plus_by_the_mean(name, pooled):
    method = untrained(name)
    # Over the first three cells, the largest plus the smallest values are 5 and 4.
    cells = method.trunk.cells(torch.tensor([[[1.0, 4, 1, 9], [0, 2, 4, 9]]]))
    assert method.proposal_features(cells, torch.tensor([[[0.0, 3]]]))[0, 0].tolist() == pooled
    assert method.support_features(cells[:, :3])[0].tolist() == pooled


def test_fpads_proposals_read_the_features_and_not_the_padding():
    method, features = untrained("fpad"), torch.randn(1, 64, 2, generator=torch.Generator())

    def logits(values):
        context = method.trunk.context(method.trunk(values), None, torch.tensor([40]))
        return method.heads.first_stage(context)[0].logits

    assert not torch.allclose(logits(features), logits(features.flip(2)), atol=1e-3)
    padded = torch.cat([features[:, :40], torch.ones(1, 24, 2)], dim=1)
    assert torch.equal(logits(features), logits(padded))


@torch.no_grad()
def cdc():
    """Each cell gives two frames that are like it."""
    method = untrained("cdc", temperature=1, contrast=0.5, length_weight=0.1)
    method.heads.upsampling.weight[:] = torch.tensor([0, 0, 1, 1, 0, 0])
    return method


@torch.no_grad()
def matching_network():
    """A window is one cell, and its logit is four times its cosine, minus 1."""
    method = untrained("matching-network", scales=1, contrast=0.5, length_weight=0.1)
    first, _, last = method.heads.reader
    for parameter in method.heads.parameters():
        parameter.zero_()
    first.weight[0, 0, 1], last.weight[0, 0, 0], last.bias[0] = 1, 1, -1
    return method


def sigmoid(logit):
    return 1 / (1 + exp(-logit))


def test_cdcs_loss():
    # Of the 12 frames before the padding, 8 are in the instance.
    loss = cdc().losses(batch(length=6), 0)["frames"].item()
    assert loss == pytest.approx(LOG_SUM - (8 * 1 + 4 * 0.3) / 12)


def test_the_matching_networks_loss():
    # The logits are -1, 3 and 1.4 at all 6 cells, and the second class is present at 4 of them.
    right = 6 * log(sigmoid(1)) + 4 * log(sigmoid(3)) + 2 * log(sigmoid(-3))
    right += 6 * log(sigmoid(-1.4))
    loss = matching_network().losses(batch(length=6), 0)["windows"].item()
    assert loss == pytest.approx(-right / 18)


@pytest.mark.parametrize(
    ("build", "inside", "outside"),
    [
        (cdc, exp(1) / (exp(0.6) + exp(1) + exp(0.3)), 1 / (exp(0.8) + 1 + exp(0.3))),
        (matching_network, sigmoid(3), sigmoid(-1)),
    ],
)
def test_frames_decode_to_their_run(build, inside, outside):
    found = detect(build(), [NORTH] * 3 + [EAST] * 4 + [NORTH] * 2, [[[BETWEEN]], [[EAST] * 2]])
    score = inside - 0.5 * outside - 0.1 * log(4 / 2) ** 2
    assert found[found[:, 2] == 1][0].tolist() == pytest.approx([3, 7, 1, score], abs=1e-5)

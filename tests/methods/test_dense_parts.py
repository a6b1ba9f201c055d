"""The targets, losses, decoding and scoring of `dense`, against values worked out by hand."""

from math import exp, log

import numpy as np
import pytest
import torch
from pytest import approx

from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.dense import scoring
from fpad_bench.methods.dense.buffers import Buffers, targets_of
from fpad_bench.methods.dense.calibration import hits_among
from fpad_bench.methods.dense.classes import expected_log_seconds
from fpad_bench.methods.dense.losses import locating_losses
from fpad_bench.methods.dense.method import Dense
from fpad_bench.methods.dense.network import Located, Locator, _support_curves
from fpad_bench.methods.dense.proposals import Guesses, merged
from fpad_bench.methods.dense.search import guesses_of
from fpad_bench.methods.dense.supports import look_of, read_support
from fpad_bench.methods.dense.timeline import Timeline
from fpad_bench.methods.dense.trunk import DenseTrunk
from fpad_bench.methods.parts.phases import _PHASES
from fpad_bench.protocol.views import Clip, Rows, TrainingSet, TrainingVideo


def settings(**changed):
    return settings_for(Dense, "", changed)


def sigmoid(value):
    return 1 / (1 + exp(-value))


def test_a_timeline_averages_unit_rows_over_parts_of_rows():
    rows = Rows(np.array([[3, 0], [0, 5], [0, 1]], np.float32), first=1, stride=2)
    timeline = Timeline(Clip(6, lambda: rows), torch.eye(2))
    found = timeline.directions(np.array([0.5, 0, 7]), np.array([4, 1, 9]))
    assert found == approx(np.array([[0.6, 0.8], [1, 0], [0, 1]]))
    assert timeline.cells(0.5, 3.5, 2) == approx(np.array([[0.6, 0.8], [0, 1]]))


def test_targets_mark_the_inside_and_both_boundaries():
    marks, reach = targets_of(np.array([[2.0, 6.0]]), 8)
    assert marks.T.tolist() == [
        [0, 0, 1, 1, 1, 1, 0, 0],
        [0, 1, 1, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 1, 1, 0],
    ]
    assert reach[2:6].tolist() == [[0.5, 3.5], [1.5, 2.5], [2.5, 1.5], [3.5, 0.5]]


def test_a_cell_reaches_for_its_shortest_instance_even_one_shorter_than_a_cell():
    marks, reach = targets_of(np.array([[0, 3], [1, 2], [4.1, 4.3]]), 6)
    assert marks[:, 0].tolist() == [1, 1, 1, 0, 1, 0]
    assert reach[[0, 1, 4]] == approx(np.array([[0.5, 2.5], [0.5, 0.5], [0.4, -0.2]]))


def test_a_mirrored_buffer_has_the_targets_and_phases_of_the_mirrored_video():
    marks, reach = (torch.tensor(one)[None] for one in targets_of(np.array([[1.0, 4.0]]), 8))
    times, phases = torch.arange(8.0)[None, :, None], torch.tensor(_PHASES)[None]
    cues = torch.tensor([[[1.0, 2], [3, 4]]])
    mirrored = Buffers(times, times < 6, torch.ones(1), phases, marks, reach, cues).mirrored()
    assert mirrored.cues.tolist() == [[[1, 2], [-3, -4]]]
    marks, reach = targets_of(np.array([[4.0, 7.0]]), 8)
    assert mirrored.marks[0].tolist() == marks.tolist()
    assert mirrored.reach[0].tolist() == reach.tolist()
    assert mirrored.cells.ravel().tolist() == [7, 6, 5, 4, 3, 2, 1, 0]
    assert mirrored.real.ravel().tolist() == [False] * 2 + [True] * 6
    assert mirrored.phases[0].numpy() == approx(1 - _PHASES[:, ::-1])


@pytest.mark.parametrize("networks", [1, 3])
def test_each_loss(networks):
    """The cells are: the middle of an instance, the edge of another, background, padding."""
    marks = torch.tensor([[[1.0, 0, 0], [1, 1, 0], [0, 0, 0], [1, 1, 1]]])
    reach = torch.tensor([[[2.0, 2], [0.5, 8.5], [-3, 9], [1, 1]]])
    said = (
        torch.tensor([[[log(3), 0, 0], [0, log(3), 0], [0, 0, log(3)], [9, 9, 9]]]),
        torch.tensor([[log(3), 0, -log(3), 9]]),
        torch.tensor([[[1.0, 3], [0.5, 4], [1, 1], [7, 7]]]),
    )
    located = Located(*(torch.stack([part] * networks, dim=2) for part in said))
    losses = locating_losses(located, marks, reach, torch.tensor([[[1.0], [1], [1], [0]]]))

    # tIoU is 3/5 and 1/2, and the centres are off by 1/5 and 1/4 of the hull. A cell's weight is
    # its centredness (1 and 1/3) over the root of its instance's length (4 and 9).
    weights = 1 / 2, 1 / 9
    errors = 1 - 3 / 5 + 1 / 25, 1 - 1 / 2 + 1 / 16
    hit = sigmoid(8 * (3 / 5 - 1 / 2))
    hits = -hit * log(3 / 4) - (1 - hit) * log(1 / 4) + log(2) - log(3 / 4)
    assert {name: value.item() for name, value in losses.items()} == approx(
        {
            "boundaries": np.average(errors, weights=weights),
            "hits": 3 * hits / 3,
            "marks": (-2 * log(3 / 4) - log(1 / 4) + 6 * log(2)) / 9,
        },
        rel=1e-5,
    )


def test_the_locator_reaches_in_multiples_of_half_the_expected_length():
    locator = Locator(settings(networks=1))
    with torch.no_grad():
        locator.outputs.weight.zero_()
        locator.outputs.bias.copy_(torch.tensor([0.25, log(2), log(0.5)]))
        inputs = torch.ones(1, 3, 4), torch.ones(1, 3, 1), torch.ones(1, 9, 4)
        located = locator(locator.survey(*inputs, torch.tensor([6.0])), None, None)
    assert located.logits.ravel().tolist() == [0.25] * 3
    assert located.reach[0, :, 0].numpy() == approx(np.array([[6, 1.5]] * 3))


def test_a_look_is_the_supports_mean_and_their_change_from_half_to_half():
    trunk = DenseTrunk(2, settings())
    rows = [Rows(np.float32(one), 0.5, 1) for one in ([[1, 0], [0, 1]], [[0, 1], [0, 1]])]
    supports = [read_support(Clip(2, lambda one=one: one), trunk) for one in rows]
    cues, shots = look_of(supports * 4, settings(train_shots=5))
    assert cues == approx(np.array([[np.sin(np.pi / 8), np.cos(np.pi / 8)], [-0.5, 0.5]]))
    assert shots == 5


def test_the_curves_of_a_class_leave_padding_out():
    cells, real = torch.tensor([[[1.0, 0], [0, 1], [1, 0]]]), torch.tensor([[[1.0], [1], [0]]])
    cues = torch.tensor([[[1, 0], [-0.5, 0.5]]])
    curves = _support_curves(cells, real, cues, torch.tensor([exp(2)]))
    expected = [[5, -4, 4, -4, 1, 8, -8, 2], [-3, 4, -4, 4, -1, -8, 8, 2], [0] * 8]
    assert curves[0].numpy() == approx(np.array(expected), abs=1e-3)


def test_phases_come_from_each_class_apart_when_labels_cover_a_whole_video():
    rows = Rows(np.float32([[1, 0]] * 4 + [[0, 1]] * 4), 0.5, 1)
    video = TrainingVideo(Clip(8, lambda: rows), np.array([[0.0, 8], [0, 4]]), np.arange(2))
    trunk = DenseTrunk(2, settings(whitening=0))
    trunk.fit(TrainingSet([video], classes=2, ways=2, seed=0))
    assert trunk.phases.directions[0].numpy() == approx(np.array([1, -1]) / 2**0.5, abs=1e-5)


def test_guesses_are_the_networks_mean_in_seconds_inside_the_query():
    logits = torch.tensor([[0, log(3)], [0, 0], [0, -log(3)]])
    reach = torch.tensor([[[1, 1], [1, 1]], [[0.25, 0.125], [1, 0.5]], [[1.0, 1], [1, 1]]])
    guesses = guesses_of(Located(None, logits, reach), cell=2, duration=5)
    assert np.array(guesses) == approx(
        np.array([[0, 2, 2.5], [3, 3.5, 5], [5 / 8, 1 / 2, 3 / 8], [2, 2, 2]])
    )


def test_guesses_vote_on_the_proposal_that_suppresses_them():
    guesses = Guesses(*np.array([[0, 4, 0.8, 1], [1, 4, 0.4, 1], [20, 22, 0.1, 1]]).T)
    start, end, score = merged(guesses, settings())
    vote = 0.4 * 0.75**2
    assert start == approx([vote / (0.8 + vote), 20])
    assert end == approx([4, 22])
    same, close = sigmoid(12 * (1 - 0.55)), sigmoid(12 * (0.75 - 0.55))
    assert score == approx([0.8 / 4 * same + 0.4 / 3 * close, 0.1 / 2 * same])


def test_a_proposal_fades_by_its_overlap_with_better_ones():
    guesses = Guesses(*np.array([[2, 6, 0.4, 1], [0, 4, 0.8, 1]]).T)
    plain, faded = (merged(guesses, settings(soft_nms=rate)) for rate in (0, 9))
    assert faded[0] == approx([0, 2])
    assert faded[2] / plain[2] == approx([1, exp(-9 / 3**2)])


def test_each_instance_makes_a_hit_of_its_best_proposal_alone():
    rows = np.array([[0, 4, 0.2], [0, 3, 0.5], [0, 9, 0.9], [10, 12, 0.1]])
    proposals = scoring.Proposals(*rows.T, None, None)
    instances = np.array([[0, 4], [10, 14], [30, 31]])
    assert hits_among(proposals, instances).tolist() == [False, True, False, True]


def test_the_view_evens_out_how_often_each_look_recurs():
    directions = np.array([[1, 0], [1, 0], [1, 0], [0, 1]], np.float32)
    view = np.array([0.75 / (0.75 + 0.1), 0.25 / (0.25 + 0.1)])
    assert scoring.view_of_proposals(directions, np.ones(4)) == approx(view / np.linalg.norm(view))


def test_the_view_of_cells_favours_those_that_look_like_an_activity():
    shares = np.array([exp(1), exp(-1)]) / (exp(1) + exp(-1))
    view = shares / (shares + 0.05)
    found = scoring.view_of_cells(np.eye(2, dtype=np.float32), np.array([7.0, 3]))
    assert found == approx(view / np.linalg.norm(view), rel=1e-5)


def test_the_evidence_for_a_class():
    directions, view = np.array([[0.1, 0.3], [0.6, 0]]), np.array([0.2, 0.4])
    proposals = scoring.Proposals(None, None, np.array([0.5, 0.25]), directions, view)
    hit, identity = scoring.evidence(proposals, np.eye(2), slot=0)
    usual = (1 + 6 / 4) / (1 + 1 / 4)
    assert hit[0] == approx([log(0.5), 1 - usual, log(0.5), 1, 1, log(1 + 1 / 4)])
    assert hit[1] == approx([log(0.25), 6 - usual, log(0.5), 1, 6, log(1 + 1 / 4)])
    of_query = [2, 2 - log(1 + exp(4))]
    assert identity == approx(
        np.array([[*of_query, 1, 1 - log(1 + exp(3)), 1], [*of_query, 6, 6 - log(2), 1]])
    )


def test_the_logistic_fit_finds_the_weighted_odds_and_keeps_its_prior_without_evidence():
    inputs, targets = np.array([[1, 0], [1, 0]]), np.array([True, False])
    weights = scoring.fit_logistic(inputs, targets, np.array([3, 1]), (0, 0.7), strength=1e-6)
    assert weights.tolist() == approx([log(3), 0.7], abs=1e-3)
    assert exp(scoring.log_probability(inputs, weights.numpy())[0]) == approx(0.75, abs=1e-3)


def test_more_shots_bring_the_expected_length_nearer_to_the_supports():
    found = expected_log_seconds(np.array([3.0, 3.0]), np.array([1, 6]), of_base=0)
    assert found == approx([2 + 0.6, 2 + 0.9])

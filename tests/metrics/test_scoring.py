from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fpad_bench.metrics.detection import score_detections, scores_and_hits
from fpad_bench.metrics.episodes import Predictions, episode_metrics
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.metrics.ties import tie_range
from tests.metrics import plain_scorer as plain
from tests.metrics.plain_scorer import segments

NAMES = ["a", "b", "c"]
OFFERED = np.array([[0, 1], [2, 0], [1, 2]])

# Coarse values make ties, duplicates and overlaps that sit exactly on a threshold common.
row = st.builds(
    lambda video, label, start, length: (video, label, start / 2, (start + length) / 2),
    st.integers(0, 2),
    st.integers(0, 1),
    st.integers(-1, 8),
    st.integers(0, 6),
)
truths = st.lists(row, min_size=1, max_size=20)
detections = st.lists(st.builds(lambda r, s: (*r, s / 4), row, st.integers(0, 4)), max_size=40)


def predictions(rows):
    return Predictions(segments(rows), np.array([row[4] for row in rows], float))


@given(truths, detections)
def test_activitynet_rule_equals_the_plain_scorer(truth, found):
    scores = score_detections(segments(truth), *predictions(found), NAMES, (0.1, 0.5, 0.75))
    expected = [plain.mean_ap(truth, found, t, lambda row: row[1]) for t in scores.tiou]
    assert scores.map == pytest.approx(expected, abs=1e-12)
    assert scores.average_map == pytest.approx(np.mean(expected))


@given(truths, detections, st.lists(row, max_size=3))
def test_thumos14_rule_equals_the_plain_scorer(truth, found, ambiguous):
    scores = score_detections(
        segments(truth), *predictions(found), NAMES, (0.1, 0.5), "thumos14", segments(ambiguous)
    )

    def ap(truth, found, threshold):
        return plain.thumos14_ap(truth, found, ambiguous, threshold)

    expected = [plain.mean_ap(truth, found, t, lambda row: row[1], ap) for t in scores.tiou]
    assert scores.map == pytest.approx(expected, abs=1e-12)


@given(truths, detections)
def test_episode_metrics_equal_the_plain_scorer(truth, found):
    metrics = episode_metrics(OFFERED, segments(truth), predictions(found), NAMES)
    for t in (0.3, 0.5, 0.95):
        assert metrics.pooled.at(t) == pytest.approx(plain.pooled_map(OFFERED, truth, found, t))
        assert metrics.episode.at(t) == pytest.approx(plain.episode_map(truth, found, t))
    assert metrics.pooled.tiou == list(THRESHOLDS)
    assert metrics.pooled.average_map == pytest.approx(np.mean(metrics.pooled.map[2:]))


@given(truths, detections, st.randoms(use_true_random=False))
def test_row_order_changes_nothing(truth, found, random):
    def scored(truth, found):
        return episode_metrics(OFFERED, segments(truth), predictions(found), NAMES)

    shuffled = (random.sample(rows, len(rows)) for rows in (truth, found))
    assert scored(*shuffled) == scored(truth, found)


def test_hedging_labels_is_free_in_episode_map_only():
    truth = [(0, 0, 0, 1), (1, 1, 0, 1)]
    hedged = [(e, slot, 0, 1, 1 if slot != e else 0.5) for e in (0, 1) for slot in (0, 1)]
    metrics = episode_metrics(
        np.array([[0, 1], [0, 1]]), segments(truth), predictions(hedged), NAMES
    )
    assert (metrics.episode.at(0.5), metrics.pooled.at(0.5)) == (1, 0.5)
    assert metrics.pooled.per_class.keys() == metrics.episode.per_class.keys() == {"a", "b"}


@pytest.mark.parametrize(("misses", "expected"), [(299, 1 / 300), (300, 0)])
def test_only_the_best_300_of_an_episode_count(misses, expected):
    found = [(0, 0, 5, 6, 1)] * misses + [(0, 0, 0, 1, 0.5)]
    metrics = episode_metrics(OFFERED, segments([(0, 0, 0, 1)]), predictions(found), NAMES)
    assert metrics.episode.at(0.5) == pytest.approx(expected)


@given(truths, detections)
def test_the_range_of_ties_is_that_of_real_orders(truth, found):
    found, thresholds = found[:5], (0.1, 0.5)
    arrays = segments(truth), *predictions(found)
    hits = scores_and_hits(*arrays, NAMES, thresholds, "activitynet", None)[1]
    orders = [
        [(*row[:4], -place) for place, row in enumerate(order)]
        for order in set(permutations(found))
        if all(first[4] >= second[4] for first, second in pairwise(order))
    ]
    possible = [
        [plain.mean_ap(truth, rows, t, lambda row: row[1]) for t in thresholds] for rows in orders
    ]
    for extreme in tie_range(*arrays, hits, thresholds, 0):
        assert any(np.allclose(extreme, values) for values in possible)

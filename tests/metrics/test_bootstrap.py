import numpy as np
import pytest
from scipy import stats

from fpad_bench.metrics import bootstrap
from fpad_bench.metrics.episodes import Predictions, episode_metrics, match_episodes
from fpad_bench.metrics.error_kinds import ErrorCounts, count_errors
from fpad_bench.metrics.intervals import Sample, estimate
from fpad_bench.metrics.segments import Segments
from tests.metrics.coverage_simulation import AT_HALF, World, coverage


def segments(rows):
    video, label, start, end = np.array(rows, float).T
    return Segments(video.astype(int), label.astype(int), start, end)


def test_a_replicate_equals_scoring_with_the_episodes_repeated():
    random = np.random.default_rng(0)
    video = np.arange(40) % 16
    offered = random.random((40, 3)).argsort()[:, :2]
    truth = segments([(n, n % 2, s, s + 4) for n in range(40) for s in range(0, 5 + n % 9, 5)])
    start = random.uniform(0, 12, 800)
    found = Segments(*random.integers([[40], [2]], size=(2, 800)), start, start + 4)
    score = random.random(800)
    matched = match_episodes(offered, truth, Predictions(found, score))
    weights = bootstrap.resampling_weights([f"video {n}" for n in range(16)], 5)
    pooled = bootstrap.pooled_replicates(matched, video, weights, AT_HALF)
    episode = bootstrap.episode_replicates(matched, video, weights, AT_HALF)
    averaged = bootstrap.pooled_replicates(matched, video, weights, 0, 6, 11)

    for replicate in range(5):
        copies = np.repeat(np.arange(40), weights[video, replicate].astype(int))
        (new, t), (again, f) = (np.nonzero(copies[:, None] == s.video) for s in (truth, found))
        predictions = Predictions(found.take(f)._replace(video=again), score[f])
        plain = episode_metrics(
            offered[copies], truth.take(t)._replace(video=new), predictions, "abc"
        )
        assert pooled[replicate] == pytest.approx(plain.pooled.at(0.5), abs=1e-6)
        expected = plain.pooled.mean_over([0.3, 0.7, 0.95])
        assert averaged[replicate] == pytest.approx(expected, abs=1e-6)
        assert episode[replicate] == pytest.approx(plain.episode.at(0.5), abs=1e-6)


def test_a_class_that_is_not_drawn_keeps_its_ap():
    truth = segments([(0, 0, 0, 1), (1, 1, 0, 1)])
    predictions = Predictions(truth.take(np.array([0])), np.ones(1))
    matched = match_episodes(np.array([[0, 1], [0, 1]]), truth, predictions)
    weights = np.array([[0, 2, 0], [1, 0, 0]], np.float32)
    assert (
        bootstrap.pooled_replicates(matched, np.arange(2), weights, AT_HALF).tolist() == [0.5] * 3
    )


def test_weights_depend_on_the_name_alone_and_never_change():
    weights = bootstrap.resampling_weights(["a", "b", "c"])
    assert (weights[1] == bootstrap.resampling_weights(["b"])[0]).all()
    assert [weights.mean(), weights.var()] == pytest.approx([1, 1], abs=0.08)
    assert weights[0, :8].tolist() == [1, 0, 1, 0, 4, 0, 1, 1]


def test_with_seeds_as_the_only_chance_the_test_is_students():
    values = np.array([0.1, 0.14, 0.21])
    found = estimate([Sample(values, np.zeros((3, 10)), 100)])
    expected = stats.ttest_1samp(values, 0)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert found.p == pytest.approx(expected.pvalue, rel=1e-3)


def test_a_run_does_not_differ_from_itself():
    sample = Sample(np.array([0.3]), np.random.default_rng(0).random((1, 10)), 20)
    found = estimate([sample.minus(sample)])
    assert (found.significant, found.p) == (False, 1)


@pytest.mark.parametrize("seeds", [1, 3])
def test_95_percent_intervals_cover_about_95_percent(seeds):
    covered = coverage(World(6, 12, 2, seeds, 0.3 * (seeds > 1), episodes=100), trials=200)
    assert all(0.9 <= share <= 0.995 for share in covered.values()), covered


def test_each_kind_of_error():
    truth = segments([(0, 0, 10 * n, 10 * n + 4) for n in range(5)] + [(0, 1, 60, 64)])
    found = segments(
        [(0, 0, s, e) for s, e in [(0, 4), (0, 5), (60, 64), (10, 11), (80, 84), (20, 24)]]
    )
    matched = match_episodes(np.array([[0, 1]]), truth, Predictions(found, -np.arange(6.0)))
    assert count_errors(matched, AT_HALF) == ErrorCounts(1, 1, 1, 1, 1, missed=4, instances=6)


def test_a_class_shift_is_the_mean_of_the_drawn_classes_minus_the_plain_mean():
    aps = {f"c{n}": ap for n, ap in enumerate(np.random.default_rng(0).random(30))}
    values, shifts = np.array(list(aps.values())), bootstrap.class_shifts(aps)
    drawn = bootstrap.resampling_weights([f"class {name}" for name in aps])[:, 0].astype(int)
    assert shifts[0] == pytest.approx(np.repeat(values, drawn).mean() - values.mean(), abs=1e-6)
    assert shifts.std() == pytest.approx(stats.sem(values), rel=0.1)

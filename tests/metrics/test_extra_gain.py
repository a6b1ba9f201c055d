"""The extra gain on seen classes. `pytest -s` prints the simulated coverage."""

import os

import numpy as np
import pytest
from scipy import stats

from fpad_bench.metrics import bootstrap
from fpad_bench.metrics.episodes import Predictions, match_episodes
from fpad_bench.metrics.extra_gain import Gains, extra_gain
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.metrics.segments import Segments

TRIALS = int(os.environ.get("FPAD_BENCH_TRIALS", 100))
AT = THRESHOLDS.index(0.5)


def gains(seen, unseen, prefix="", spread=0.0):
    seen = {f"{prefix}seen{n}": gain for n, gain in enumerate(seen)}
    unseen = {f"{prefix}unseen{n}": gain for n, gain in enumerate(unseen)}
    replicates = spread * stats.zscore(np.arange(100), ddof=1)
    return Gains(seen, unseen, [*seen, *unseen], replicates, 41)


def test_one_comparison_of_equal_groups_has_students_interval():
    seen, unseen = [0.3, 0.1, 0.25, 0.4], [0.05, 0.0, 0.12, -0.02]
    found = extra_gain([gains(seen, unseen)])
    assert (found.on_seen, found.on_unseen) == pytest.approx((np.mean(seen), np.mean(unseen)))
    expected = stats.ttest_ind(seen, unseen).confidence_interval()
    assert (found.extra.low, found.extra.high) == pytest.approx(tuple(expected))


def test_a_backbone_that_is_better_everywhere_has_no_extra_gain():
    assert extra_gain([gains([0.2, 0.4], [0.1, 0.3, 0.5])]).extra.value == pytest.approx(0)


def test_classes_that_agree_exactly_still_have_the_chance_in_their_videos():
    extra = extra_gain([gains([0.3] * 4, [0.1] * 4, spread=0.02)]).extra
    assert extra.high - extra.value == pytest.approx(stats.t.ppf(0.975, 40) * 2 * 0.02)


def test_a_difference_between_splits_is_not_taken_for_leakage():
    easy, hard = gains([0.5] * 5, [0.5] * 2, "a"), gains([0.1] * 2, [0.1] * 5, "b")
    assert extra_gain([easy, hard, gains([], [0.0] * 5, "c")]).extra.value == pytest.approx(0)


def test_the_same_classes_again_do_not_narrow_the_interval():
    once = gains([0.3, 0.1, 0.25], [0.05, 0.0, 0.12, -0.02])
    assert extra_gain([once] * 3).extra.high == pytest.approx(extra_gain([once]).extra.high)


@pytest.mark.parametrize("seen, unseen", [(1, 5), (5, 1), (0, 5), (5, 0)])
def test_too_few_classes_give_no_estimate(seen, unseen):
    assert extra_gain([gains([0.1] * seen, [0.2] * unseen)]) is None


def simulated(random, seen, unseen, leak, class_spread, together):
    """Two detectors on fresh classes and videos. `together` classes share all their videos."""
    classes, each = seen + unseen, 8
    videos = classes // together * each
    label = np.repeat(np.arange(classes), each)
    video = label // together * each + np.tile(np.arange(each), classes)
    offered = np.tile(np.arange(classes), (videos, 1))
    truth = Segments(video, label, np.zeros(len(video)), np.ones(len(video)))
    asked, slot = np.divmod(np.arange(offered.size), classes)
    found = Segments(asked, slot, np.zeros(offered.size), np.ones(offered.size))
    present = asked // each == slot // together
    names = [str(name) for name in random.integers(10**9, size=videos)]
    weights, ease = bootstrap.resampling_weights(names, 200), random.normal(0, 0.4, classes)
    sides = []
    for skill in (1.5 + leak * (np.arange(classes) < seen), 1.2):
        skill = skill + ease + random.normal(0, class_spread, classes)
        noise = random.normal(0, 0.7, videos)[asked] + random.normal(0, 0.7, offered.size)
        matched = match_episodes(offered, truth, Predictions(found, present * skill[slot] + noise))
        replicates = bootstrap.pooled_replicates(matched, np.arange(videos), weights, AT)
        sides.append((matched.pooled_ap(classes)[:, AT], replicates))
    gain, replicates = (first - second for first, second in zip(*sides, strict=True))
    return gains(gain[:seen], gain[seen:])._replace(replicates=replicates, videos=videos)


@pytest.mark.parametrize(
    "seen, unseen, leak, class_spread, together",
    [
        (3, 5, 0, 0.4, 1),
        (3, 5, 1, 0.4, 1),
        (12, 2, 1, 0.4, 1),
        (10, 10, 1, 0, 1),
        (6, 6, 0, 0.2, 2),
    ],
)
def test_the_interval_covers_the_truth(seen, unseen, leak, class_spread, together):
    random = np.random.default_rng(0)
    design = seen, unseen, leak, class_spread, together
    trials = [extra_gain([simulated(random, *design)]).extra for _ in range(TRIALS)]
    truth = np.mean([one.value for one in trials]) if leak else 0
    covered = np.mean([one.low <= truth <= one.high for one in trials])
    found = np.mean([one.low > 0 for one in trials])
    print(f"{design}: truth {truth:.3f}, covered {covered:.1%}, found {found:.1%}")
    assert covered >= 0.92
    assert found > 0.5 or seen < 10 or unseen < 10

"""How often the 95% intervals hold the truth, on simulated test sets.

Run as `python -m tests.metrics.coverage_simulation` for the table in docs/reports.md.
"""

from typing import NamedTuple

import numpy as np

from fpad_bench.metrics import bootstrap
from fpad_bench.metrics.episodes import Predictions, match_episodes, score_sides
from fpad_bench.metrics.intervals import Sample, estimate
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.metrics.segments import Segments

AT_HALF = THRESHOLDS.index(0.5)
WAYS, FALSE_ALARMS, REPLICATES, TRIALS = 5, 2, 200, 500


class World(NamedTuple):
    """`seed_spread` is how much a model's skill varies with its seed."""

    classes: int
    videos_a_class: int
    instances: float
    seeds: int
    seed_spread: float
    episodes: int = 300
    skill: float = 1.3


WORLDS = {
    "14 classes of 14 videos, 3 seeds": World(14, 14, 5, 3, 0.1),
    "the same, 1 seed": World(14, 14, 5, 1, 0),
    "the same, 3 seeds that differ widely": World(14, 14, 5, 3, 0.4),
    "20 classes of 25 videos, 1 or 2 instances each": World(20, 25, 1.5, 3, 0.1),
    "the same, methods near chance": World(20, 25, 1.5, 3, 0.1, skill=-0.5),
    "5 classes of 6 videos": World(5, 6, 3, 3, 0.1),
}


def trial(world, random, fresh_classes=False):
    """Samples by metric, of two methods on one fresh test set with the same episodes."""
    videos = world.classes * world.videos_a_class
    held = random.geometric(1 / world.instances, videos)
    ease = random.normal(0, 0.7, videos) + random.normal(0, 0.3, (2, videos))
    drawn = random.uniform(-1, 1, world.classes)
    ease += np.repeat(
        drawn if fresh_classes else np.linspace(-1, 1, world.classes), world.videos_a_class
    )
    names = [str(one) for one in drawn] if fresh_classes else None
    weights = bootstrap.resampling_weights([str(n) for n in random.random(videos)], REPLICATES)
    runs = [[], []]
    for _ in range(world.seeds):
        video = random.integers(videos, size=world.episodes)
        others = random.random((world.episodes, world.classes - 1)).argsort()[:, : WAYS - 1] + 1
        offered = (video // world.videos_a_class)[:, None] + np.pad(others, ((0, 0), (1, 0)))
        offered %= world.classes
        episode = np.repeat(np.arange(world.episodes), held[video])
        start = 2.0 * (np.arange(len(episode)) - np.searchsorted(episode, episode))
        truth = Segments(episode, 0 * episode, start, start + 1)
        support = random.normal(0, 0.5, world.episodes)
        for method, skill in enumerate(
            random.normal([world.skill, world.skill - 0.3], world.seed_spread)
        ):
            found = _detect(truth, (skill + ease[method, video] + support)[episode], random)
            runs[method].append(
                _scored(match_episodes(offered, truth, found), video, weights, names)
            )
    units = world.classes if fresh_classes else videos
    return {
        metric: [
            Sample(*map(np.array, zip(*(r[metric] for r in own), strict=True)), units)
            for own in runs
        ]
        for metric in ("pooled", "episode")
    }


def _detect(truth, skill, random):
    seen = random.random(len(skill)) < 0.7
    slot = np.arange((truth.video[-1] + 1) * WAYS).repeat(FALSE_ALARMS)
    alarms = Segments(slot // WAYS, slot % WAYS, np.full(len(slot), -2.0), np.full(len(slot), -1.0))
    found = Segments(*map(np.append, truth.take(seen), alarms))
    return Predictions(found, random.normal(np.append(skill[seen], np.zeros(len(slot)))))


def _scored(matched, video, weights, class_names):
    with_observed = np.column_stack([np.ones(len(weights), np.float32), weights])
    pooled = bootstrap.pooled_replicates(matched, video, with_observed, AT_HALF)
    episode = bootstrap.episode_replicates(matched, video, with_observed, AT_HALF)
    if class_names:
        metrics = score_sides({None: matched}, class_names)
        for replicates, scores in ((pooled, metrics.pooled), (episode, metrics.episode)):
            aps = {name: row[AT_HALF] for name, row in scores.per_class.items()}
            replicates[1:] += bootstrap.class_shifts(aps, REPLICATES)
    return {"pooled": (pooled[0], pooled[1:]), "episode": (episode[0], episode[1:])}


def coverage(world, trials):
    """The truth is the mean over all trials: the score expected on a test set of that size."""
    random = np.random.default_rng(0)
    found = {}
    for _ in range(trials):
        for metric, (first, second) in trial(world, random).items():
            found.setdefault(metric, []).append(estimate([first]))
            found.setdefault(f"{metric} difference", []).append(estimate([first.minus(second)]))
    return _covered(found)


def gap_coverage(trials):
    """Of the gap between a split of 14 freshly drawn classes and one of 7."""
    random = np.random.default_rng(0)
    found = {"pooled": [], "episode": []}
    for _ in range(trials):
        first, second = (trial(World(n, 14, 5, 3, 0.1), random, True) for n in (14, 7))
        for metric, estimates in found.items():
            estimates.append(estimate(first[metric][:1], second[metric][:1]))
    return _covered(found)


def _covered(found):
    truths = {name: np.mean([one.value for one in ones]) for name, ones in found.items()}
    return {
        name: float(np.mean([one.low <= truths[name] <= one.high for one in ones]))
        for name, ones in found.items()
    }


if __name__ == "__main__":
    for title, simulated in WORLDS.items():
        print(title, coverage(simulated, TRIALS), flush=True)
    print("gap between splits", gap_coverage(TRIALS))

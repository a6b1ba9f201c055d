import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fpad_bench.common.errors import UserError
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.records import Instance, Video
from fpad_bench.protocol.episodes import EpisodeSpec, draw_episodes
from fpad_bench.splits.split import load_split

CLASSES = list("abcdefg")


def videos(prefix, per_class=8):
    """Video n of a class has n + 1 instances of it; every fourth also holds the next class."""
    made = {}
    for index, label in enumerate(CLASSES):
        for n in range(per_class):
            instances = [Instance(3.0 * k, 3.0 * k + 2, label) for k in range(n + 1)]
            if n % 4 == 3:
                instances.append(Instance(50.0, 51.0, CLASSES[index - 1]))
            name = f"{prefix}-{label}{n}"
            made[name] = Video(name, prefix, 60.0, tuple(instances))
    return made


TRAINING, TEST = videos("training"), videos("test")


def draw(test=TEST, training=TRAINING, **spec):
    return draw_episodes(CLASSES, test, training, EpisodeSpec(**{"count": 200} | spec))


def listed(episodes):
    """Each episode as (query, classes, supports of each class)."""
    return [
        (
            query,
            [episodes.classes[c] for c in offered],
            [[episodes.clips[i] for i in c] for c in rows],
        )
        for query, offered, rows in zip(
            episodes.queries, episodes.offered, episodes.supports, strict=True
        )
    ]


def labels(video):
    return {one.label for one in video.instances}


def test_the_default_is_the_papers_protocol():
    episodes = draw_episodes(CLASSES, TEST, TRAINING, EpisodeSpec())
    assert episodes.supports.shape == (1000, 5, 1)


def test_a_query_holds_one_of_its_classes_and_supports_are_true_examples():
    for query, classes, supports in listed(draw(shots=5)):
        assert len(set(classes)) == 5
        assert labels(TEST[query]) & set(classes)
        for label, clips in zip(classes, supports, strict=True):
            assert len({clip.video for clip in clips}) == 5
            assert all((*clip[1:], label) in TRAINING[clip.video].instances for clip in clips)


def test_the_truth_is_every_instance_of_the_offered_classes():
    episodes = draw()
    expected = {
        (number, classes.index(one.label), one.start, one.end)
        for number, (query, classes, _) in enumerate(listed(episodes))
        for one in TEST[query].instances
        if one.label in classes
    }
    assert sorted(zip(*episodes.truth, strict=True)) == sorted(expected)


def test_classes_are_drawn_evenly_and_their_order_tells_nothing():
    few = {name: v for name, v in videos("test", 3).items() if "-a" not in name or "a0" in name}
    episodes = draw(few, count=7000)
    slots = dict(zip(episodes.truth.video, episodes.truth.label, strict=True))
    assert np.bincount(list(slots.values())) == pytest.approx([1400] * 5, rel=0.1)
    assert Counter(episodes.queries)["test-a0"] == pytest.approx(1000, rel=0.1)


@given(st.integers(1, 3), st.integers(0, 1000))
def test_supports_avoid_the_query_and_spread_over_the_videos_there_are(shots, seed):
    few = videos("training", 3)
    for query, _, supports in listed(draw(few, few, shots=shots, seed=seed, count=10)):
        for clips in supports:
            others = 3 - (query[:-1] == clips[0].video[:-1])
            assert len(set(clips)) == shots
            assert query not in {clip.video for clip in clips}
            assert len({clip.video for clip in clips}) == min(shots, others)


def test_fewer_episodes_and_fewer_shots_are_prefixes():
    assert listed(draw(count=20)) == listed(draw())[:20]
    first_shots = [(q, c, [clips[:1] for clips in s]) for q, c, s in listed(draw(shots=5))]
    assert listed(draw(shots=1)) == first_shots


def test_file_order_and_durations_change_nothing():
    def scrambled(videos):
        rng = random.Random(0)
        return {
            name: video._replace(duration=61.0, instances=video.instances[::-1])
            for name, video in rng.sample(sorted(videos.items()), len(videos))
        }

    again = draw_episodes(
        CLASSES[::-1], scrambled(TEST), scrambled(TRAINING), EpisodeSpec(count=200)
    )
    assert again.fingerprint == draw().fingerprint


def test_the_fingerprint_covers_seed_shots_and_times():
    def moved(videos):
        return {
            name: v._replace(instances=tuple(i._replace(end=i.end + 0.01) for i in v.instances))
            for name, v in videos.items()
        }

    every = [draw(), draw(seed=1), draw(shots=2), draw(moved(TEST)), draw(TEST, moved(TRAINING))]
    assert len({episodes.fingerprint for episodes in every}) == 5


def test_draws_are_the_same_on_every_platform_and_in_every_release():
    assert (
        draw(shots=5, negatives=10).fingerprint
        == "a8a8fa3000f6450c4e2bdde5a2ecd92427019638a5089326e28dc269e79488a6"
    )


@pytest.mark.parametrize("gone", ["test-c3", "training-c3"])
def test_a_missing_video_changes_only_its_own_episodes(gone):
    full = draw(shots=2)
    rest = draw(
        *({n: v for n, v in side.items() if n != gone} for side in (TEST, TRAINING)), shots=2
    )
    used = [
        gone in {query, *(clip.video for clips in supports for clip in clips)}
        for query, _, supports in listed(full)
    ]
    assert 0 < sum(used) < len(used)
    assert (full.hashes != rest.hashes).tolist() == used


def test_negatives_follow_the_others_and_hold_none_of_their_classes():
    episodes = listed(draw(negatives=50))
    assert episodes[:200] == listed(draw())
    assert len(episodes) == 250
    assert not any(labels(TEST[query]) & set(classes) for query, classes, _ in episodes[200:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ways": 8}, "need 8 novel classes"),
        ({"shots": 4, "training": videos("training", 2)}, "a has 3 support"),
        ({"training": {}}, "a has 0 support"),
        ({"test": {"test-a0": TEST["test-a0"]}}, "query for b, c"),
        ({"count": 0}, "episodes must be from 1"),
        ({"count": 10**9}, "episodes must be from 1"),
    ],
)
def test_an_impossible_request_says_why(options, message):
    with pytest.raises(UserError, match=message):
        draw(**options)


def test_the_published_thumos14_episodes_never_change(new_user):
    dataset, split = load_dataset("thumos14"), load_split("thumos14", "randomSplit1")
    episodes = draw_episodes(split.novel, dataset.test, dataset.training, EpisodeSpec())
    assert (
        episodes.fingerprint == "3d33dc5f048b656dd351b2d4ec1502030cabc3c958e7e33f494fc128578b351d"
    )

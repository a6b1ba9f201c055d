from collections import Counter

import numpy as np
import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.video.frames import Framing, read_frames
from fpad_bench.data.video.writing import write_video
from fpad_bench.overlap.review import read_review
from fpad_bench.studies.joined_clips import REVIEW, chosen_clips
from fpad_bench.studies.joining import Clip, join_clips

GREYS = {"dark": 40, "grey": 120, "light": 200}


def test_each_instance_shows_its_own_clip_and_no_class_twice(tmp_path):
    clips = []
    for label, grey in GREYS.items():
        for number, subset in enumerate(["training", "test", "test"]):
            path = tmp_path / f"{label}{number}.mp4"
            write_video(path, np.full((4 + 4 * number, 16, 16, 3), grey, np.uint8), 8)
            clips.append(Clip(path, label, subset, seconds=1.25))
    join_clips(clips, tmp_path / "joined")
    dataset = load_dataset("joined", tmp_path)
    assert (len(dataset.training), len(dataset.test)) == (1, 2)
    lengths = Counter()
    for video in (dataset.training | dataset.test).values():
        assert sorted(one.label for one in video.instances) == sorted(GREYS)
        for start, end, label in video.instances:
            path = dataset.folder / "videos" / f"{video.id}.mp4"
            ends = read_frames(path, [start + 0.01, end - 0.01], Framing(8))
            assert ends.mean(axis=(1, 2, 3)) == pytest.approx([GREYS[label]] * 2, abs=4)
            lengths[end - start] += 1
    assert lengths == {0.5: 3, 1.0: 3, 1.25: 3}


def test_a_clip_gives_a_support_or_a_query_and_never_both(tmp_path):
    for name in [*read_review(REVIEW).classes, "PullUps"]:
        with pytest.raises(UserError, match=name):
            list(chosen_clips(tmp_path))
        (tmp_path / "any" / name).mkdir(parents=True)
        for number in range(3):
            (tmp_path / "any" / name / f"{number}.avi").touch()
    clips = list(chosen_clips(tmp_path))
    assert len({clip.path for clip in clips}) == len(clips) == 93
    counts = Counter((clip.label, clip.subset) for clip in clips)
    assert [counts["golf", subset] for subset in ("training", "test")] == [1, 2]
    assert counts["pullup", "test"] == 4


def test_the_review_settles_every_class_against_both_vocabularies():
    review = read_review(REVIEW)
    assert [one.name for one in review.vocabularies] == ["kinetics400", "imagenet1k"]
    for vocabulary in review.vocabularies:
        assert review.settled(review.classes, vocabulary) == review.classes.keys()

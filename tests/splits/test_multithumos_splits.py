from collections import Counter

import pytest

from fpad_bench.data.cards import CARDS
from fpad_bench.data.dataset import load_dataset
from fpad_bench.overlap.vocabularies import load_vocabulary
from fpad_bench.protocol.episodes import EpisodeSpec, draw_episodes
from fpad_bench.protocol.leakage import leakage_of
from fpad_bench.protocol.training_set import development_queries
from fpad_bench.splits.base_time import base_pieces
from fpad_bench.splits.describing import closest_base
from fpad_bench.splits.making import make_split
from fpad_bench.splits.split import load_split, published_folder, read_split

SPLITS = [read_split(path) for path in sorted(published_folder().glob("multithumos/*.json"))]


def test_the_vocabulary_holds_the_data_sets_classes(new_user):
    assert sorted(load_vocabulary("multithumos").classes) == load_dataset("multithumos").classes


def test_a_class_and_its_parts_are_on_one_side():
    parts = CARDS["multithumos"].parts
    assert "HammerThrowSpin" in parts["HammerThrow"]
    for split in SPLITS:
        for whole, own in parts.items():
            assert len({name in split.novel for name in (whole, *own)}) == 1, split.name


def test_every_split_can_be_trained_and_tested_on(new_user):
    data = load_dataset("multithumos")
    assert len(SPLITS) == 33
    for split in SPLITS:
        is_for_tuning = split.recipe.kind == "development"
        queries = development_queries(data.training, split) if is_for_tuning else data.test
        spec = EpisodeSpec(shots=5, queries="training" if is_for_tuning else "test")
        episodes = draw_episodes(split.novel, queries, data.training, spec)
        assert episodes.supports.shape == (1000, 5, 5)
        videos = [video for name, video in data.training.items() if name not in queries]
        pieces = base_pieces(videos, set(split.base))
        kept = Counter(one.label for piece in pieces for one in piece.instances)
        assert kept.total() >= 3000, split.name
        assert is_for_tuning or kept.keys() == set(split.base), split.name


@pytest.mark.parametrize(
    "lineage", ["kinetics710", "imagenet1k kinetics400", "kinetics600 kinetics700"]
)
def test_kinetics_backbones_have_a_controlled_split(lineage):
    split = load_split("multithumos", "controlled_kinetics710_randomSplit1")
    assert leakage_of(split, lineage.split()).label == "controlled (direct)"
    assert leakage_of(load_split("multithumos", "randomSplit1"), lineage.split()).overlapping


@pytest.mark.parametrize(
    "options", [{"seed": 3}, {"development": True}, {"vocabularies": "sports1m", "level": "direct"}]
)
def test_make_regenerates_them(new_user, options):
    split = make_split("multithumos", **options)
    assert split.novel == load_split("multithumos", split.name).novel


def test_the_closest_base_class_follows_the_review():
    closest = closest_base(load_split("multithumos", "controlled_kinetics710_randomSplit1"))
    assert closest["StandUp"].relation == "related", "the matcher takes it for Stand"

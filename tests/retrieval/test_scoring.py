import tracemalloc

import numpy as np
import pytest

from fpad_bench.retrieval import scoring
from fpad_bench.retrieval.items import Items
from fpad_bench.retrieval.scoring import members, queries_of


def retrieval_ap(vectors, items):
    return scoring.retrieval_ap(vectors, items, np.arange(len(vectors)))


def plain_ap(vectors, labels, sources, query):
    centred = vectors - vectors.mean(0)
    cosines = centred @ centred[query] / np.linalg.norm(centred, axis=1)
    ranked = [n for n in np.argsort(-cosines) if sources[n] != sources[query]]
    places = [place for place, n in enumerate(ranked, 1) if labels[n] == labels[query]]
    return np.mean([found / place for found, place in enumerate(places, 1)])


def test_ap_is_that_of_a_plain_ranking_whatever_the_block(monkeypatch):
    random = np.random.default_rng(0)
    labels, sources = random.choice(list("abc"), 60).tolist(), [f"v{n // 3}" for n in range(60)]
    vectors = (5 + random.normal(size=(60, 4))).astype(np.float32)
    monkeypatch.setattr(scoring, "_BLOCK_VALUES", 7 * 60)
    wanted = [plain_ap(vectors, labels, sources, query) for query in range(60)]
    assert retrieval_ap(vectors, Items(labels, sources, [])) == pytest.approx(wanted)


def test_features_that_only_know_the_video_gain_nothing():
    videos = np.arange(40).repeat(5)
    vectors, labels = np.eye(40, dtype=np.float32)[videos], [str(n % 10) for n in videos]
    assert retrieval_ap(vectors, Items(labels, list(map(str, videos)), [])).mean() < 0.2
    assert retrieval_ap(vectors, Items(labels, list(map(str, range(200))), [])).mean() > 0.25


def test_constant_features_score_chance_and_a_lone_source_has_no_score():
    items = Items(list("aabbbcc"), list("0123455"), [])
    ap = retrieval_ap(np.ones((7, 3), np.float32), items)
    assert ap == pytest.approx([1 / 6] * 2 + [2 / 6] * 3 + [np.nan] * 2, nan_ok=True)


def test_memory_holds_no_matrix_of_all_pairs(monkeypatch):
    monkeypatch.setattr(scoring, "_BLOCK_VALUES", 1 << 16)
    count = 3000
    vectors = np.random.default_rng(0).random((count, 4), np.float32)
    items = Items([str(n % 30) for n in range(count)], list(map(str, range(count))), [])
    tracemalloc.start()
    retrieval_ap(vectors, items)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < count**2 / 2


def test_a_large_input_asks_a_sample_of_each_class_whatever_the_order():
    def asked(keys):
        queries = queries_of(members([key[0] for key in keys]), keys)
        return {name: {keys[item] for item in own} for name, own in queries.items()}

    keys = [f"a{n}" for n in range(9990)] + [f"b{n}" for n in range(10)]
    assert [len(own) for own in asked(keys).values()] == [9990, 10]
    keys.append("b10")
    assert [len(own) for own in asked(keys).values()] == [5000, 11]
    assert asked(keys[::-1]) == asked(keys)

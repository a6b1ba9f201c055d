"""Every number against a plain, slow version, on small random runs of each track."""

import math
from collections import Counter
from statistics import mean

import numpy as np
import pytest
from msgspec.structs import asdict

from fpad_bench import inspect_result
from fpad_bench.protocol.tracks import TRACKS
from fpad_bench.results.record import load_record
from tests.inspection.random_runs import random_run
from tests.metrics.plain_scorer import overlap

KINDS = ["correct", "duplicate", "wrong_class", "bad_boundary", "background"]


class Plain:
    """Segments are (episode, class, start, end), and detections come best first."""

    def __init__(self, run):
        record, self.result = load_record(run.path), run.result

        def rows(segments):
            return [
                (n, record.classes[record.offered[n, slot]], start, end)
                for n, slot, start, end in zip(*(one.tolist() for one in segments), strict=True)
            ]

        found, score = record.predictions
        self.truth, self.found = rows(record.truth), rows(found.take(np.argsort(-score)))
        self.size = Counter(one[1] for one in self.truth)
        self.novel = [name for name in self.result.split.novel if self.size[name]]
        seen, self.depth = Counter(), {}
        for one in self.found:
            seen[one[1]] += 1
            self.depth[one] = seen[one[1]] / self.size[one[1]] if self.size[one[1]] else math.inf
        self.kind, self.hit = self.judged(0.5)
        self.outcome = dict.fromkeys(self.truth, "missed") | {
            instance: "correct" if self.depth[one] <= 1 else "low_score"
            for one, instance in self.hit.items()
        }

    def judged(self, enough):
        kind, hit = {}, {}
        for one in self.found:
            fits = {other: overlap(one, other) for other in self.truth if other[0] == one[0]}
            free = [other for other in fits if other[1] == one[1] and other not in hit.values()]
            own = max((fits[other] for other in fits if other[1] == one[1]), default=0)
            rival = max((fits[other] for other in fits if other[1] != one[1]), default=0)
            if free and fits[best := max(free, key=fits.get)] >= enough:
                kind[one], hit[one] = "correct", best
            elif own >= enough:
                kind[one] = "duplicate"
            elif rival >= enough or own < 0.1 <= rival:
                kind[one] = "wrong_class"
            else:
                kind[one] = "bad_boundary" if own >= 0.1 else "background"
        return kind, hit

    def counts(self, keep=lambda one: True):
        top = [self.kind[one] for one in self.found if keep(one) and self.depth[one] <= 1]
        lost = [self.outcome[one] for one in self.truth if keep(one)]
        counts = {kind: top.count(kind) for kind in KINDS}
        return counts | {kind: lost.count(kind) for kind in ("low_score", "missed")}


def points(found, hit, instances, usual=None):
    """(recall, precision) after each detection, by DETAD's formula."""
    right, result = 0, []
    for seen, one in enumerate(found, 1):
        right += one in hit
        worth = right / instances * (usual or instances)
        result.append((right / instances, worth / (worth + seen - right)))
    return result


def precision_at(curve, recall):
    return max((precision for reached, precision in curve if reached >= recall - 1e-12), default=0)


def ap(found, hit, instances, usual=None):
    if not instances:
        return 0
    curve = points(found, hit, instances, usual)
    return mean(precision_at(curve, (n + 1) / instances) for n in range(instances))


def of(label, rows):
    return [one for one in rows if one[1] == label]


@pytest.fixture(scope="module", params=TRACKS)
def case(request, tmp_path_factory):
    run = random_run(tmp_path_factory.mktemp("run"), request.param)
    return inspect_result(run), Plain(run)


def test_the_totals_are_the_results_own(case):
    found, plain = case
    result, own = plain.result, asdict(plain.result.analysis.errors)
    assert all(own[kind] for kind in ("correct", "duplicate", "bad_boundary", "background"))
    assert found.classes.instances.sum() == found.episodes.instances.sum() == own.pop("instances")
    assert found.errors.set_index("kind")["count"][[*own]].to_dict() == own
    assert found.classes[[*own]].sum().to_dict() == found.episodes[[*own]].sum().to_dict() == own
    assert found.classes.ap[found.classes.novel].mean() == pytest.approx(result.score)
    if found.classes.novel.all():
        assert found.episodes.ap.mean() == pytest.approx(result.metrics.episode.at(0.5))


def test_each_detection_and_instance_has_its_outcome(case):
    found, plain = case
    rows = found.detections[["episode", "label", "start", "end", "kind", "top"]].to_numpy().tolist()
    assert rows == [[*one, plain.kind[one], plain.depth[one] <= 1] for one in plain.found]
    rows = found.instances.drop(columns="run").to_numpy().tolist()
    assert rows == [[*one, plain.outcome[one]] for one in plain.truth]


def test_counts_by_kind_depth_class_and_episode(case):
    found, plain = case
    assert dict(zip(found.errors.kind, found.errors["count"], strict=True)) == plain.counts()
    deep = Counter((math.ceil(min(plain.depth[one], 99)), plain.kind[one]) for one in plain.found)
    for row in found.profile.to_dict("records"):
        assert [row[kind] for kind in KINDS] == [deep[row["depth"], kind] for kind in KINDS]
    for table, column, place in ((found.classes, "label", 1), (found.episodes, "episode", 0)):
        for row in table.to_dict("records"):
            counts = plain.counts(lambda one: one[place] == row[column])  # noqa: B023
            assert {kind: row[kind] for kind in counts} == counts
    errors = found.episodes[[*KINDS[1:], "low_score", "missed"]].sum(axis=1).tolist()
    assert found.episodes.errors.tolist() == errors == sorted(errors, reverse=True)


def test_the_score_without_each_kind(case):
    found, plain = case
    judged = [plain.judged(tiou) for tiou in plain.result.ranking_tiou]
    for row in found.errors.dropna().itertuples():
        scores = []
        for kind, hit in judged:
            kept = [one for one in plain.found if kind[one] != row.kind]
            truth = list(hit.values()) if row.kind == "missed" else plain.truth
            scores += (ap(of(name, kept), hit, len(of(name, truth))) for name in plain.novel)
        assert row.score_without == pytest.approx(mean(scores))
        assert row.gain == pytest.approx(mean(scores) - plain.result.score, abs=1e-12)
    assert len(found.errors.dropna()) == 5


def test_the_groups_of_instances(case):
    found, plain = case
    truth = [one for one in plain.truth if one[1] in plain.novel]
    crowd, usual = Counter(one[:2] for one in truth), len(truth) / len(plain.novel)
    lengths = {"up to 1 s": 1, "1 to 3 s": 3, "3 to 6 s": 6, "6 to 12 s": 12}
    for table, edges, measure in (
        (found.by_length, lengths, lambda one: round(one[3] - one[2], 3)),
        (found.by_count, {"1": 1, "2 to 4": 4, "5 to 8": 8}, lambda one: crowd[one[:2]]),
    ):
        group = {one: next(name for name in edges if measure(one) <= edges[name]) for one in truth}
        assert table.group.tolist() == ["all", *(name for name in edges if name in group.values())]
        for row in table.itertuples():
            own = [one for one in truth if row.group in ("all", group[one])]
            kept = [one for one in plain.found if one not in plain.hit or plain.hit[one] in own]
            sizes = Counter(one[1] for one in own)
            expected = [
                len(own),
                len(sizes),
                mean(ap(of(name, kept), plain.hit, sizes[name]) for name in sizes),
                mean(ap(of(name, kept), plain.hit, sizes[name], usual) for name in sizes),
                mean(plain.outcome[one] != "missed" for one in own),
                mean(plain.outcome[one] == "correct" for one in own),
            ]
            assert list(row[3:]) == pytest.approx(expected)


def test_the_curves(case):
    found, plain = case
    hits = {tiou: plain.judged(tiou)[1] for tiou in (0.3, 0.5, 0.7)}
    assert len(found.curves) == 100 * len(hits) * len(+plain.size)
    for (name, tiou), table in found.curves.groupby(["label", "tiou"]):
        curve = points(of(name, plain.found), hits[tiou], plain.size[name])
        expected = [precision_at(curve, step / 100) for step in range(1, 101)]
        assert table.precision.tolist() == pytest.approx(expected)
        assert table.recall.tolist() == [step / 100 for step in range(1, 101)]

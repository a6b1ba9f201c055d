"""What a result records of its run, and which answers are refused."""

import json

import numpy as np
import pytest

from fpad_bench import Method, MethodSettings, UserError, load_results, run
from fpad_bench.common.files import write_json
from fpad_bench.methods.method import Declaration
from fpad_bench.results.record import load_record
from tests.tiny import edit_annotations


class Odd(Method):
    class Settings(MethodSettings):
        limit: float = float("inf")
        by_length: dict[int, float] | None = None
        rate: float = 1

    def detect(self, task):
        return [(0, 3, 0, 1)]


def test_settings_of_any_kind_leave_a_result_that_can_be_read(tiny):
    run(Odd, settings={"by_length": {9: 1.0, 10: 2.0}, "rate": np.float32(0.5)}, **tiny)
    assert load_results(tiny["out"]).changed_settings[0].endswith("rate=0.5")


def test_one_name_in_place_of_a_tuple_is_one_name(tiny):
    declared = {"inputs": "features", "pretrained_on": "kinetics400", "test_settings": "rate_limit"}
    method = type("Lone", (Odd,), declared)
    assert run(method, **tiny).result.method.pretrained_on == ["kinetics400"]
    assert "rate" not in method.test_settings


def test_an_outside_method_has_an_unknown_lineage_until_it_declares_one(tiny):
    from fpad_bench.methods.sliding_window import SlidingWindow

    without_weights = type("Plain", (Odd,), {"pretrained_on": ()})
    methods = Odd, type("Child", (SlidingWindow,), {}), without_weights, "sliding-window"
    statuses = [run(method, **tiny).result.leakage.status for method in methods]
    assert statuses == ["unknown", "unknown", "controlled", "controlled"]


class Optional(Odd):
    class Settings(MethodSettings):
        names: bool = False

    @classmethod
    def declare(cls, settings):
        return Declaration(settings.names, ("kinetics400",) if settings.names else ())

    def detect(self, task):
        assert bool(task.class_names) == self.settings.names
        return []


def test_settings_can_decide_the_use_of_text_and_the_lineage(tiny):
    both = [run(Optional, settings={"names": one}, **tiny).result.method for one in (False, True)]
    assert [one.uses_text for one in both] == [False, True]
    assert [one.pretrained_on for one in both] == [[], ["kinetics400"]]


def test_the_text_encoders_lineage_counts_where_its_vectors_are_used(tiny, monkeypatch):
    card = tiny["data"] / "tiny/features/marks/features.json"
    text = {"encoder": "any", "pretrained_on": ["web"]}
    write_json(card, json.loads(card.read_text()) | {"text": text})
    vectors = lambda space, folder, names: np.eye(len(names), 16, dtype="f4")  # noqa: E731
    monkeypatch.setattr("fpad_bench.runs.inputs.class_vectors", vectors)
    assert run("sliding-window", **tiny).result.leakage.status == "controlled"
    result = run("sliding-window", track="zero-shot", **tiny | {"episodes": None}).result
    assert (result.method.pretrained_on, result.leakage.status) == (["web"], "unknown")


def test_a_model_that_could_not_be_loaded_is_refused_before_training(tiny):
    with pytest.raises(UserError, match="needs `load_state`"):
        run(type("Half", (Odd,), {"state": lambda self: {}}), **tiny)


@pytest.mark.parametrize(
    ("options", "track"),
    [
        ({"track": "one-way"}, "one-way"),
        ({"track": "one-way", "negatives": 10}, "custom"),
        ({"negatives": 10}, "custom"),
    ],
)
def test_a_run_with_other_negatives_is_not_on_the_track(tiny, options, track):
    assert run(Odd, **tiny | {"episodes": 1000} | options).result.track == track


def test_a_result_records_its_base_annotations_and_what_the_cuts_took(tiny):
    first = run("blind", **tiny).result.training
    assert first.instances + sum(first.lost.values()) == 3 * 6 * 3 + 5 * 2
    assert first.lost
    edit_annotations(tiny["data"], lambda videos: videos["training_baking_1"]["annotations"].pop())
    second = run("blind", **tiny).result.training
    assert (second.hash != first.hash, second.instances) == (True, first.instances - 1)


def in_units(convert):
    def detect(self, task):
        return [(*convert(np.array([t, t + 4.0])), 0, 1) for t in range(0, 40, 4)]

    return type("Windows", (Method,), {"detect": detect})


@pytest.mark.parametrize(
    ("convert", "fault"),
    [
        (lambda times: times * 25, "like frames"),
        (lambda times: times * 2, "like frames, rows"),
        (lambda times: times / 40, "like fractions"),
        (lambda times: times - 20, "negative times"),
        (lambda times: -times[::-1], "negative times"),
        (lambda times: times[[0, 0]], "no length"),
    ],
)
def test_times_that_are_not_seconds_are_refused(tiny, convert, fault):
    with pytest.raises(UserError, match=fault):
        run(in_units(convert), **tiny)
    assert not list(tiny["out"].rglob("*.json"))


def test_windows_may_reach_over_the_ends(tiny):
    assert run(in_units(lambda times: times + np.array([-1, 1])), **tiny).result.score > 0


def test_the_device_is_one_that_torch_accepts(tiny):
    import torch

    def detect(self, task):
        return torch.tensor([[0.0, 3, 0, 1]], device=self.setup.device, requires_grad=True)

    path = run(type("OnDevice", (Method,), {"detect": detect}), **tiny).path
    assert load_record(path).predictions.found.end[0] == 3


class Batched(Method):
    episodes_per_batch = 7

    def answer(self, task, others):
        return [(1, 1 + task.supports[0][0].duration, 0, 1)]

    def detect_batch(self, tasks):
        return [self.answer(task, tasks) for task in tasks]


def test_a_batch_is_answered_as_its_episodes_are_one_by_one(tiny):
    alone = type("Alone", (Method,), {"detect": lambda self, task: Batched.answer(self, task, [])})
    assert run(Batched, **tiny).result.metrics == run(alone, **tiny).result.metrics


def test_an_answer_that_depends_on_its_batch_is_refused(tiny):
    def answer(self, task, others):
        return [(1, 5, 0, sum(one.query is task.query for one in others[1:]) + len(others))]

    with pytest.raises(UserError, match="no episode of a batch"):
        run(type("Peeks", (Batched,), {"answer": answer}), **tiny)

import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from fpad_bench import run
from fpad_bench.results.result import result_schema

SCHEMA = Path(__file__).parents[2] / "reports" / "result.schema.json"


def test_the_published_schema_is_current():
    assert json.loads(SCHEMA.read_text()) == result_schema(), "See 'Tests' in docs/architecture.md."


def test_saved_and_published_results_are_valid(tiny):
    validator = jsonschema.Draft202012Validator(result_schema())
    saved = json.loads(run("sliding-window", **tiny).path.read_text())
    validator.validate(saved)
    assert not validator.is_valid(saved | {"analysis": {}})
    for path in sorted(SCHEMA.parent.rglob("*shot-seed*.json"))[::20]:
        validator.validate(json.loads(path.read_text()))


def test_examples_are_the_same_for_every_method(tiny):
    blind, sighted = (run(model, **tiny).result for model in ("blind", "sliding-window"))
    shown = [[(e.episode, e.truth) for e in one.analysis.examples] for one in (blind, sighted)]
    assert shown[0] == shown[1]
    assert len({example.video for example in blind.analysis.examples}) == 2
    replicates = sighted.analysis.replicates("episode")
    assert np.mean(replicates) == pytest.approx(sighted.metrics.episode.at(0.5), abs=0.01)


def test_negative_episodes_and_a_method_that_finds_nothing(tiny):
    result = run("tests.runs.odd_methods:Silent", **tiny, ways=2, negatives=10).result
    errors = result.analysis.errors
    assert errors.missed == errors.instances > 0
    assert not result.analysis.replicates("pooled").any()

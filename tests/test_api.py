import inspect
from dataclasses import fields
from pathlib import Path

import pytest

import fpad_bench
from fpad_bench.runs.spec import EpisodeChoice, RunSpec

PAGE = Path(__file__).parents[1] / "docs" / "api.md"


@pytest.mark.parametrize("name", fpad_bench.__all__)
def test_each_public_name_is_listed_typed_and_documented(name):
    public = getattr(fpad_bench, name)
    assert f"`{name}" in PAGE.read_text()
    assert public.__doc__
    if inspect.isfunction(public):
        for parameter in inspect.signature(public).parameters.values():
            assert parameter.kind is not parameter.VAR_KEYWORD
            assert parameter.annotation is not parameter.empty
            assert parameter.name in public.__doc__


@pytest.mark.parametrize(("name", "spec"), [("run", RunSpec), ("write_episodes", EpisodeChoice)])
def test_the_calls_take_every_option(name, spec):
    parameters = inspect.signature(getattr(fpad_bench, name)).parameters
    assert {option.name for option in fields(spec)} <= parameters.keys()

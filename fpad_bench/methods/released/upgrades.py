"""A saved model of an earlier revision, as a model of today's that detects the same."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fpad_bench.methods.method import State


class Stored(NamedTuple):
    revision: int | None
    settings: dict[str, Any]
    state: State


def upgraded(method: str, model: Stored) -> Stored:
    """The model at the latest revision that it can reach."""
    while step := _STEPS.get((method, model.revision)):
        model = step(model)
    return model


def _fpad_2(model: Stored) -> Stored:
    """Only the training changed."""
    return model._replace(revision=2)


_STEPS: dict[tuple[str, int | None], Callable[[Stored], Stored]] = {
    ("fpad", 1): _fpad_2,
}

"""A saved model of an earlier revision, as a model of today's that detects the same."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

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


def _dense_3(model: Stored) -> Stored:
    """Revision 3 with its new parts left out."""
    settings: dict[str, Any] = model.settings | {"least_identity": 0, "detections_per_class": 0}
    settings["without"] = [*settings["without"], "support_cues", "whole_query"]
    settings["first_layers"] += settings.pop("context_layers")
    del settings["embedding_scale"]
    unused = "trunk.correction.", "trunk.cues.", "trunk.surroundings."
    state = {name: array for name, array in model.state.items() if not name.startswith(unused)}
    state["trunk.class_whitening"] = state.pop("heads.class_whitening")
    state["heads.hit"] = np.pad(state["heads.hit"], (0, 2))
    return Stored(3, settings, state)


_STEPS: dict[tuple[str, int | None], Callable[[Stored], Stored]] = {
    ("dense", 2): _dense_3,
    ("fpad", 1): _fpad_2,
}

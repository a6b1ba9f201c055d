"""mmaction2's evaluator, the fastest peer: `pip install --no-deps mmaction2`.

As a command: python benchmarks/peer.py TRUTH.json PREDICTIONS.json
"""

import sys
from collections import defaultdict
from functools import cache
from importlib import import_module, metadata
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np


@cache
def evaluator() -> Any:
    """Its two evaluation files alone, which need only NumPy and a logger."""
    folder = metadata.distribution("mmaction2").locate_file("mmaction/evaluation/functional")
    package = sys.modules["mmaction_functional"] = ModuleType("mmaction_functional")
    package.__path__ = [str(folder)]
    logger = SimpleNamespace(get_current_instance=lambda: None)
    sys.modules["mmengine.logging"] = SimpleNamespace(MMLogger=logger, print_log=print)
    return import_module("mmaction_functional.eval_detection")


def grouped(segments: Any, groups: Any, score: Any = None) -> dict[int, list[dict]]:
    """Rows as it wants them, in one list for each ranking."""
    score = np.zeros(len(groups)) if score is None else score
    columns = (groups, segments.video, segments.start, segments.end, score)
    rankings = defaultdict(list)
    for group, *row in zip(*(column.tolist() for column in columns), strict=True):
        rankings[group].append(
            dict(zip(("video-id", "t-start", "t-end", "score"), row, strict=True))
        )
    return rankings


def average_precisions(truth: dict, found: dict, thresholds: Any) -> np.ndarray:
    compute = evaluator().compute_average_precision_detection
    return np.array([compute(truth[key], list(found[key]), thresholds) for key in sorted(truth)])


if __name__ == "__main__":
    print(evaluator().ActivityNetLocalization(*sys.argv[1:]).evaluate()[1])

"""Two questions about a proposal, each a logistic model: is it a hit, and is it of this class?"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from fpad_bench.methods.parts.prototypes import unit
from fpad_bench.protocol.views import Features

_SHARPNESS = 10
_RIDGE = 0.1
_PROPOSALS_IN_VIEW = 60
_CELL_RIDGE = 0.05
#: Where the fit to the base videos starts, and what it is drawn back to.
HIT_PRIOR = (0.9, 0.15, 0.0, 0.0, 0.07, 0.0)
IDENTITY_PRIOR = (0.35, 0.7, 0.0, 0.0, -0.8)
#: Base classes say little about how well novel ones are told apart, so that prior is far stronger.
HIT_STRENGTH, IDENTITY_STRENGTH = 0.03, 0.7


class Proposals(NamedTuple):
    """A query's proposals for one expected length. `view` stands for the whole query."""

    start: NDArray
    end: NDArray
    score: NDArray
    directions: Features
    view: Features


def view_of_cells(directions: Features, activity: NDArray) -> Features:
    """A query's view from all its cells. Those that look more like an activity count more."""
    standard = (activity - activity.mean()) / (activity.std() + 1e-6)
    return _alike_to_all(directions, np.exp(standard / 2), _CELL_RIDGE)


def view_of_proposals(directions: Features, score: NDArray) -> Features:
    """A query's view from its likely proposals alone."""
    best = np.argsort(-score, kind="stable")[:_PROPOSALS_IN_VIEW]
    return _alike_to_all(directions[best], score[best] / score[best[0]], _RIDGE)


def _alike_to_all(directions: Features, weight: NDArray, ridge: float) -> Features:
    """By ridge regression: unlike a mean, it favours what the rows share."""
    weight = unit(weight)
    rows = directions * weight[:, None]
    view = np.linalg.solve(rows.T @ rows + ridge * np.eye(rows.shape[1]), weight @ rows)
    return unit(view).astype(np.float32)


def evidence(proposals: Proposals, classes: Features, slot: int) -> tuple[NDArray, NDArray]:
    """The two models' inputs for the class in `slot`, with a row for each proposal."""
    score, similarity = proposals.score, _SHARPNESS * proposals.directions @ classes[slot]
    weight = (score / score.max()) ** 2
    above_usual = similarity - weight @ similarity / weight.sum()
    # The last says how many proposals stand out about as much as the best.
    hit = np.log(score), above_usual, np.log(score.max()), 1, similarity, np.log(weight.sum())
    identity = identity_evidence(proposals.view, proposals.directions, classes, slot)
    return _table(hit, len(score)), identity


def without_similarity(hit_weights: list[float]) -> list[float]:
    return [0 if column in (1, 4) else weight for column, weight in enumerate(hit_weights)]


def identity_evidence(view: Features, segments: Features, classes: Features, slot: int) -> NDArray:
    of_query, of_segment = _SHARPNESS * classes @ view[:, None], _SHARPNESS * classes @ segments.T
    columns = of_query[slot], lead(of_query, slot), of_segment[slot], lead(of_segment, slot), 1
    return _table(columns, len(segments))


def lead(similarities: NDArray, slot: int) -> NDArray:
    """How far row `slot` is ahead of its rivals, one of which is always at 0."""
    powers = np.exp(similarities, dtype=np.float64)
    return similarities[slot] - np.log1p(powers.sum(axis=0) - powers[slot])


def log_probability(inputs: NDArray, weights: NDArray) -> NDArray:
    return -np.logaddexp(0, -inputs @ weights)


def fit_logistic(
    inputs: NDArray,
    targets: NDArray,
    importance: NDArray,
    prior: tuple[float, ...],
    strength: float,
) -> torch.Tensor:
    """The weights with the least mean cross-entropy plus a penalty for leaving `prior`."""
    rows, wanted = torch.tensor(inputs).double(), torch.tensor(targets).double()
    shares = F.normalize(torch.tensor(importance).double(), p=1, dim=0)
    start = torch.tensor(prior).double()
    weights = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = F.binary_cross_entropy_with_logits(rows @ weights, wanted, shares, reduction="sum")
        total = total + strength * (weights - start).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach()


def _table(columns: tuple, rows: int) -> NDArray:
    table = np.empty((rows, len(columns)))
    for index, column in enumerate(columns):
        table[:, index] = column
    return table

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
#: Where the fit to the base videos starts, and what it is drawn back to.
HIT_PRIOR = (1.2, 0.15, -0.3, 0.0)
IDENTITY_PRIOR = (0.15, 0.6, 0.0, 0.0, -0.5)
PRIOR_STRENGTH = 0.01


class Proposals(NamedTuple):
    """A query's proposals for one expected length. `view` stands for them all."""

    start: NDArray
    end: NDArray
    score: NDArray
    directions: Features
    view: Features


def view_of(directions: Features, score: NDArray) -> Features:
    """The direction that is alike to all likely proposals, by ridge regression.

    Unlike their mean, it favours what they share over what sets some of them apart.
    """
    best = np.argsort(-score, kind="stable")[:_PROPOSALS_IN_VIEW]
    weight = unit(score[best] / score[best[0]])
    rows = directions[best] * weight[:, None]
    shares = np.linalg.solve(rows @ rows.T + _RIDGE * np.eye(len(rows)), weight)
    return unit(shares @ rows).astype(np.float32)


def evidence(proposals: Proposals, classes: Features, slot: int) -> tuple[NDArray, NDArray]:
    """The two models' inputs for the class in `slot`, with a row for each proposal."""
    of_query = _SHARPNESS * classes @ proposals.view[:, None]
    of_segment = _SHARPNESS * classes @ proposals.directions.T
    score, similarity = proposals.score, of_segment[slot]
    weight = (score / score.max()) ** 2
    above_usual = similarity - weight @ similarity / weight.sum()
    hit = np.log(score), above_usual, np.log(score.max()), 1
    identity = of_query[slot], lead(of_query, slot), similarity, lead(of_segment, slot), 1
    return _table(hit, len(score)), _table(identity, len(score))


def lead(similarities: NDArray, slot: int) -> NDArray:
    """How far row `slot` is ahead of its rivals, one of which is always at 0."""
    powers = np.exp(similarities, dtype=np.float64)
    return similarities[slot] - np.log1p(powers.sum(axis=0) - powers[slot])


def log_probability(inputs: NDArray, weights: NDArray) -> NDArray:
    return -np.logaddexp(0, -inputs @ weights)


def fit_logistic(
    inputs: NDArray, targets: NDArray, importance: NDArray, prior: tuple[float, ...]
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
        total = total + PRIOR_STRENGTH * (weights - start).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach()


def _table(columns: tuple, rows: int) -> NDArray:
    table = np.empty((rows, len(columns)))
    for index, column in enumerate(columns):
        table[:, index] = column
    return table

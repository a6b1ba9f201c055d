"""Which episodes to ask again, alone, to find a method that carries state between episodes."""

from collections.abc import Sequence

import numpy as np

from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.episodes import Episodes

_SPREAD_OVER_BATCHES = 8


class Rechecks:
    """Few and early, because a call may cost money. `order` is that in which they are asked.

    State hides in the method, in an encoded query or in an encoded support. So the first episodes
    that follow another in each of these are due, and so is the last of all.
    """

    def __init__(self, episodes: Episodes, order: Sequence[int], is_batched: bool) -> None:
        places = np.linspace(0, len(order) - 1, _SPREAD_OVER_BATCHES if is_batched else 0)
        self._due = {*order[-1:], *(order[round(place)] for place in places if order)}
        self._follows: dict[int, set[str]] = {}
        queries: set[str] = set()
        supports: set[int] = set()
        for number in order:
            query, own = episodes.queries[number], episodes.supports[number].ravel().tolist()
            shares = {
                "method": bool(queries),
                "query": query in queries,
                "support": not supports.isdisjoint(own),
            }
            self._follows[number] = {name for name, holds in shares.items() if holds}
            queries.add(query)
            supports.update(own)
        self._checked: set[tuple[str, bool]] = set()

    def is_due(self, number: int, rows: Floats) -> bool:
        """Two empty answers agree by chance, so each kind is also checked on one with rows."""
        kinds = {
            (name, found) for name in self._follows[number] for found in (False, len(rows) > 0)
        }
        is_new = not kinds <= self._checked
        self._checked |= kinds
        return is_new or number in self._due


def are_alike(again: Floats, earlier: Floats) -> bool:
    return again.shape == earlier.shape and (
        np.allclose(again, earlier, rtol=1e-4, atol=1e-6)
        # Rounding in a batch can change the order of detections whose scores are close.
        or np.allclose(_by_place(again), _by_place(earlier), rtol=1e-4, atol=1e-6)
    )


def _by_place(rows: Floats) -> Floats:
    return rows[np.lexsort(rows[:, [1, 0, 2]].round(3).T)]

"""Decoding ahead on another thread, while the caller computes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, repeat, takewhile
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


def mapped_ahead(function: Callable[[T], U], items: Iterable[T], threads: int) -> Iterator[U]:
    """`map`, in order, with as many results under way as there are threads."""
    items = iter(items)
    with ThreadPoolExecutor(threads) as pool:
        coming: deque[Future[U]] = deque(
            pool.submit(function, item) for item in islice(items, threads)
        )
        while coming:
            result = coming.popleft().result()
            coming.extend(pool.submit(function, item) for item in islice(items, 1))
            yield result


def prefetched(items: Iterator[T]) -> Iterator[T]:
    """The same items, each made while the one before is in use."""
    ahead = mapped_ahead(lambda source: list(islice(source, 1)), repeat(items), 1)
    return (item for (item,) in takewhile(bool, ahead))

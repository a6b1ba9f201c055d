"""Grouping that keeps the order in which things come."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from fpad_bench.results.result import Result

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


def grouped(items: Iterable[T], by: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return groups


def by_split(results: Iterable[Result]) -> list[list[Result]]:
    return list(grouped(results, lambda result: result.split.name).values())

"""Things that are declared once and found by name: tracks, metrics and benchmarks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol, TypeVar

from fpad_bench.common.errors import UserError


class _Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=_Named)


class Declarations(Mapping[str, T]):
    """The package's own, a program's, and those of the entry points `fpad_bench.<noun>s`."""

    def __init__(self, noun: str, built_in: Iterable[T]) -> None:
        self.built_in = {one.name: one for one in built_in}
        self._noun, self._known, self._has_loaded = noun, dict(self.built_in), False

    def declare(self, one: T) -> T:
        """A name can be declared again, as by a notebook's cell, unless it is built in."""
        if self.built_in.get(one.name, one) != one:
            raise UserError(f"The {self._noun} {one.name} is built in. Choose another name.")
        self._known[one.name] = one
        return one

    def find(self, name: str) -> T:
        """By a name as a user types it."""
        if found := self.get(name) or self.get(name.strip().lower().replace("_", "-")):
            return found
        raise UserError(f"There is no {self._noun} {name!r}. Use {', '.join(self)}.")

    def __getitem__(self, name: str) -> T:
        return self._known[name] if name in self._known else self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, T]:
        if not self._has_loaded:
            from importlib.metadata import entry_points

            self._has_loaded = True
            for point in entry_points(group=f"fpad_bench.{self._noun}s"):
                self.declare(point.load())
        return self._known

"""A run of a video's feature rows that is read only where its values are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import overload

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float32]
#: Which rows: a run of them, or an array of their numbers.
RowIndex = slice | NDArray[np.int64]


@dataclass(frozen=True)
class StoredRows:
    """Like an array, but its length and its slices cost no reading."""

    read: Callable[[RowIndex], Values]
    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: slice) -> "StoredRows": ...
    @overload
    def __getitem__(self, index: NDArray[np.int64]) -> Values: ...
    def __getitem__(self, index: RowIndex) -> "StoredRows | Values":
        if isinstance(index, slice):
            return replace(self, numbers=self.numbers[index])
        numbers = self.numbers
        return self.read(np.arange(numbers.start, numbers.stop, numbers.step)[index])

    def copy(self) -> Values:
        return self.read(slice(self.numbers.start, self.numbers.stop, self.numbers.step))

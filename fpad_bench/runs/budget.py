"""The user's cap on a method's calls."""

import sys
from dataclasses import dataclass

from fpad_bench.common.errors import UserError


@dataclass
class Budget:
    """`most` is None for no cap."""

    most: int | None = None
    spent: int = 0

    def __post_init__(self) -> None:
        if self.left < 0:
            raise UserError(f"--max-calls must be 0 or more, not {self.most}.")

    @property
    def left(self) -> int:
        return sys.maxsize if self.most is None else self.most - self.spent

    def spend(self, calls: int) -> None:
        if calls > self.left:
            raise UserError(
                f"Stopped after {self.spent:,} call(s), because the next {calls:,} would pass "
                f"--max-calls {self.most:,}."
            )
        self.spent += calls

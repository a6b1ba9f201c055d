"""Splits whose names differ only in a last number are one family, and are reported as one mean."""

import re
from pathlib import Path

from fpad_bench.splits.split import split_names

# Its numbers are its sizes.
_SINGLE = "paper_11_9"


def family_of(split: str) -> str:
    """`randomSplit` for `randomSplit2`, and `zero_shot_75_25` for `zero_shot_75_25_0`."""
    return split if split == _SINGLE else re.sub(r"(?<=.)[_.-]?\d+$", "", split, count=1)


def family_members(dataset: str, name: str, root: str | Path | None = None) -> list[str]:
    """The splits that `name` stands for: the one of that name, or else those of that family."""
    names, wanted = split_names(dataset, root), name.casefold()
    if any(one.casefold() == wanted for one in names):
        return [name]
    members = [one for one in names if family_of(one).casefold() == wanted.rstrip("_*")]
    return sorted(members, key=lambda one: (len(one), one))

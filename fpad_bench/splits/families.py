"""Families: splits whose names differ only in a last number, and whose scores are averaged.

A published family holds its published splits and no others, so that its mean is one figure.
"""

import re
from functools import cache
from pathlib import Path

from fpad_bench.splits.split import published_files, read_split, split_names

# Its numbers are its sizes.
_SINGLE = "paper_11_9"


def family_of(split: str) -> str:
    """The name without its last number: `zero_shot_75_25` for `zero_shot_75_25_0`.

    A name does not say whose split it is. To group results, use `split_family`.
    """
    return split if split == _SINGLE else re.sub(r"(?<=.)[_.-]?\d+$", "", split, count=1)


def split_family(dataset: str, name: str, split_hash: str) -> str:
    """The family that a split is averaged in.

    A user's split that is named like a published one is a family of its own, such as
    `randomSplit7@1f0c3a9e`.
    """
    is_published = name in published_files(dataset) and _published_hash(dataset, name) == split_hash
    if is_published or not published_members(dataset, family_of(name)):
        return family_of(name)
    return f"{name}@{split_hash[:8]}"


def published_members(dataset: str, family: str) -> list[str]:
    """The splits of a published family, in order; none for any other family."""
    return _members(list(published_files(dataset)), family)


def family_members(dataset: str, name: str, root: str | Path | None = None) -> list[str]:
    """The splits that `name` stands for: a published family, a split, or a user's family."""
    family = name.rstrip("_*")
    if published := published_members(dataset, family):
        return published
    names = split_names(dataset, root)
    if any(one.casefold() == name.casefold() for one in names):
        return [name]
    return _members(names, family)


def _members(names: list[str], family: str) -> list[str]:
    members = [one for one in names if family_of(one).casefold() == family.casefold()]
    return sorted(members, key=lambda one: (len(one), one))


@cache
def _published_hash(dataset: str, name: str) -> str:
    return read_split(published_files(dataset)[name]).hash

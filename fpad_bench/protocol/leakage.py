"""Whether a run's backbone has seen its novel classes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from fpad_bench.protocol.splits import Split


class Leakage(msgspec.Struct, frozen=True):
    """`relations` gives each novel class its closest relation to anything in the lineage, and
    `base_relations` to the base classes."""

    status: Literal["controlled", "overlapping", "unknown"]
    level: Literal["direct", "strict"] | None = None
    overlapping: list[str] = []
    relations: dict[str, str] = {}
    base_relations: dict[str, str] = {}


def leakage_of(split: Split, pretrained_on: Sequence[str], folder: Path | None = None) -> Leakage:
    """`pretrained_on` is empty without a pretrained backbone; paths in it start at `folder`."""
    return Leakage("unknown") if pretrained_on else Leakage("controlled", "strict")

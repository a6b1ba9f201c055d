"""A lineage as the user states it, which may name class lists by their paths."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError
from fpad_bench.overlap.vocabularies import built_in_name


class StatedLineage(NamedTuple):
    """`entries` are for judging leakage. A result holds the `names`, which show no folder."""

    entries: list[str]
    names: list[str]


def stated_lineage(stated: str | Sequence[str]) -> StatedLineage:
    lineage = StatedLineage([], [])
    for one in [stated] if isinstance(stated, str) else map(str, stated):
        path = Path(one).expanduser()
        is_file = path.is_file() and not built_in_name(one)
        if path.is_absolute() and not is_file:
            raise UserError(f"{one}: is given as pretraining data, but there is no such file.")
        lineage.entries.append(str(path.resolve()) if is_file else one)
        lineage.names.append(path.resolve().name if is_file else one)
    return lineage

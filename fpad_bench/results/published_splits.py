"""The published split behind a result, and what it was controlled for."""

from functools import cache
from pathlib import Path

from fpad_bench.results.result import Result
from fpad_bench.splits.split import Split, published_files, read_split

_read = cache(read_split)


def published_under_its_name(result: Result) -> Split | None:
    """The published split that has the name of the result's, whatever their content."""
    file = published_files(result.dataset).get(result.split.name)
    return _read(file) if file else None


def published_split(result: Result) -> Split | None:
    """None for a user's split, even if it bears a published one's name."""
    split = published_under_its_name(result)
    return split if split and split.hash == result.split.hash else None


def published_file(result: Result) -> Path | None:
    return published_files(result.dataset)[result.split.name] if published_split(result) else None


def controlled_for(result: Result) -> str:
    """As in `sports1m (direct)`. Empty if the split is not a published, controlled one."""
    split = published_split(result)
    if not split or split.recipe.kind != "controlled":
        return ""
    added = f", except {' and '.join(split.recipe.added)}" if split.recipe.added else ""
    return f"{' and '.join(split.recipe.vocabularies)} ({split.recipe.level}){added}"

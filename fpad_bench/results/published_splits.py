"""The published split behind a result, and what it was controlled for."""

from functools import cache
from pathlib import Path

from fpad_bench.results.result import Result
from fpad_bench.splits.split import Split, published_folder, read_split


@cache
def _files(dataset: str) -> dict[str, Path]:
    files = sorted(published_folder().glob("*/*.json"))
    return {file.stem: file for file in files if file.parent.name == dataset}


_read = cache(read_split)


def published_names(dataset: str) -> list[str]:
    return list(_files(dataset))


def published_namesake(result: Result) -> Split | None:
    """The published split that has the name of the result's, whatever their content."""
    file = _files(result.dataset).get(result.split.name)
    return _read(file) if file else None


def published_file(result: Result) -> Path | None:
    """None for a user's split, even if it bears a published one's name."""
    file = _files(result.dataset).get(result.split.name)
    return file if file and _read(file).hash == result.split.hash else None


def published_split(result: Result) -> Split | None:
    file = published_file(result)
    return _read(file) if file else None


def controlled_for(result: Result) -> str:
    """As in `sports1m (direct)`. Empty if the split is not a published, controlled one."""
    split = published_split(result)
    if not split or split.recipe.kind != "controlled":
        return ""
    added = f", except {' and '.join(split.recipe.added)}" if split.recipe.added else ""
    return f"{' and '.join(split.recipe.vocabularies)} ({split.recipe.level}){added}"

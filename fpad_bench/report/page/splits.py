"""What a split's name stands for, by its recipe."""

from collections.abc import Sequence

from fpad_bench.overlap.vocabularies import built_in_name, load_vocabulary
from fpad_bench.report.boards.board import Board
from fpad_bench.report.grouping import grouped
from fpad_bench.results.published_splits import published_split
from fpad_bench.results.result import Result


def split_meaning(board: Board) -> str:
    """Follows the name of the board's splits."""
    splits = _one_for_each_split(board)
    base, novel = (
        " or ".join(map(str, sorted({len(getattr(one.split, side)) for one in splits})))
        for side in ("base", "novel")
    )
    count = f"{len(splits)} splits, each" if splits[1:] else "one split,"
    use = "" if board.experiment.conditions.trained_on else " to train on"
    sizes = f"{count} with {base} base classes{use} and {novel} novel classes to test on."
    return f"{sizes} {_origin(splits)}".strip()


def split_glossary(boards: Sequence[Board]) -> dict[str, dict[str, str]]:
    """For each data set, each family of splits with its meaning."""
    found: dict[str, dict[str, str]] = {}
    widest_first = sorted(boards, key=lambda board: -len(board.splits))
    families = grouped(widest_first, lambda b: (_dataset(b), _one_for_each_split(b)[0].family))
    for dataset in dict.fromkeys(map(_dataset, boards)):
        own = (board for (name, _), (board, *_) in families.items() if name == dataset)
        found[dataset] = {board.splits_name: split_meaning(board) for board in own}
    return found


def list_title(name: str) -> str:
    """`Sports-1M` for `sports1m`."""
    return load_vocabulary(name).title if built_in_name(name) else name


def _dataset(board: Board) -> str:
    return board.experiment.conditions.dataset_name


def _one_for_each_split(board: Board) -> list[Result]:
    return [board.experiment.on_split[name] for name in board.splits]


def _origin(splits: Sequence[Result]) -> str:
    """Empty for a user's split, whose recipe a result does not hold."""
    if not (split := published_split(splits[0])):
        return ""
    recipe = split.recipe
    if recipe.kind == "controlled":
        lists = " or ".join(map(list_title, recipe.vocabularies))
        verb = "is even related to" if recipe.level == "strict" else "overlaps"
        added = f", except {' and '.join(recipe.added)}" if recipe.added else ""
        return f"No novel class {verb} a class of {lists}{added}."
    if recipe.source:
        return f"Source of the first: {recipe.source}" if splits[1:] else recipe.source
    return {
        "random": "The novel classes were drawn at random, so a backbone may have seen them.",
        "development": "It is for tuning.",
    }.get(recipe.kind, "")

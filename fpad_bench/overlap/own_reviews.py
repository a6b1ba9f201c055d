"""A user's reviews: the one that they name, or those that they keep with their data."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.cards import CARDS
from fpad_bench.data.toy.location import cached_toy, dataset_folder
from fpad_bench.overlap.review import Review, read_review
from fpad_bench.overlap.vocabularies import Vocabulary, is_built_in, plain


def review_folders(dataset: str, root: str | Path | None = None) -> list[Path]:
    """Where runs find `review*.toml`, best place first: built-in data's folder is often shared."""
    data_folder, here = dataset_folder(dataset, root), Path("fpad_splits", dataset)
    is_own = dataset not in CARDS and data_folder != cached_toy()
    return [data_folder, here] if is_own else [here, data_folder]


def kept_review_files(dataset: str, root: str | Path | None = None) -> list[Path]:
    folders = review_folders(dataset, root)
    return [path for folder in folders for path in sorted(folder.glob("review*.toml"))]


def own_reviews(
    classes: Sequence[str],
    vocabularies: Sequence[Vocabulary],
    named: str | Path | None,
    dataset: str | None,
    root: str | Path | None = None,
) -> list[Review]:
    """The `named` review, or else those kept for the data set."""
    if named:
        return [_named_review(Path(named).expanduser(), classes, vocabularies)]
    paths = kept_review_files(dataset, root) if dataset else []
    return [_noted(path, read_review(path), vocabularies) for path in paths]


def _named_review(path: Path, classes: Sequence[str], vocabularies: Sequence[Vocabulary]) -> Review:
    review = read_review(path)
    known = set(map(plain, classes))
    if strays := [repr(name) for name in review.classes if plain(name) not in known]:
        raise UserError(f"{path}: no class is called {examples(strays)}. Mend the spelling.")
    # Given together with a class list, a review may call that list by its file's name alone.
    given = {one.name: list(one.classes) for one in vocabularies if not is_built_in(one)}
    lists = {name: given[name] for name in review.complete_for if name in given} | review.lists
    return _noted(path, replace(review, lists=lists), vocabularies)


def _noted(path: Path, review: Review, vocabularies: Sequence[Vocabulary]) -> Review:
    known = {name for one in (*vocabularies, *review.vocabularies) for name in one.by_plain_name}
    confirmed = [verdict for verdict in review.classes.values() if verdict.is_confirmed]
    listed = {pair.name for verdict in confirmed for pair in verdict.pairs()}
    if unused := sorted(repr(name) for name in listed if plain(name) not in known):
        note(
            f"{path}: not in these vocabularies, so not applied: {examples(unused)}. "
            "A class said to overlap one of these counts as unreviewed."
        )
    if waiting := len(review.classes) - len(confirmed):
        note(f"{path}: {waiting:,} of {len(review.classes):,} classes are not confirmed yet.")
    return review

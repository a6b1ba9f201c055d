"""The split file: which classes are base and which are novel, and where such files are."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from fpad_bench.common.documents import read_document
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.locations import bundled
from fpad_bench.data.toy.location import dataset_folder
from fpad_bench.overlap.relations import Level, Relation

FORMAT = "fpad_bench/split"
FORMAT_VERSION = 1
Kind = Literal["random", "controlled", "share", "development", "imported"]
Names = Annotated[list[str], msgspec.Meta(min_length=1)]


class Closest(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A novel class's closest class in another list, and how it stands to it.

    `reviewed` says that a review decided the relation to that whole list.
    """

    relation: Relation
    name: str = ""
    score: float | None = None
    reviewed: bool = False


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """All that the draw depends on; docs/splits.md explains each field."""

    kind: Kind
    seed: int
    novel: int
    ties: list[tuple[str, str]] = []
    level: Level | None = None
    share: Annotated[int, msgspec.Meta(ge=0, le=100)] | None = None
    vocabularies: dict[str, str] = {}
    review_hash: str = ""
    table_hash: str = ""
    clean: list[str] = []
    added: list[str] = []
    avoided: list[str] = []
    novel_from: str = ""
    redraws: int = 0
    unused: list[str] = []
    broken_ties: list[tuple[str, str]] = []
    source: str = ""


class Split(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A division of a data set's classes into base and novel."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    dataset: str
    name: str
    base: Names
    novel: Names
    recipe: Recipe
    closest_pretraining: dict[str, dict[str, Closest]] = {}
    closest_base: dict[str, Closest] = {}
    hash: str = ""

    @property
    def classes(self) -> list[str]:
        """Base, novel and unused."""
        return sorted([*self.base, *self.novel, *self.recipe.unused])

    def content_hash(self) -> str:
        from fpad_bench.common.hashing import digest  # Brings NumPy, which listing does without.

        return digest({**msgspec.to_builtins(self), "hash": ""})

    def sealed(self) -> "Split":
        return msgspec.structs.replace(self, hash=self.content_hash())


def published_folder() -> Path:
    return bundled("splits") / "v1"


@cache
def published_files(dataset: str) -> dict[str, Path]:
    """By split name; empty for a user's own data set."""
    return {file.stem: file for file in sorted((published_folder() / dataset).glob("[!.]*.json"))}


def own_folders(dataset: str, root: str | Path | None = None) -> list[Path]:
    """Where a user's splits go: in their own data set's folder, or else in the working folder."""
    return [dataset_folder(dataset, root) / "splits", Path("fpad_splits", dataset)]


def split_files(dataset: str, root: str | Path | None = None) -> dict[str, Path]:
    """The splits that a name finds. Nothing takes a published split's name from it."""
    files = dict(published_files(dataset))
    for folder in own_folders(dataset, root):
        for file in sorted(folder.glob("[!.]*.json")):
            files.setdefault(file.stem, file)
    return files


def split_names(dataset: str, root: str | Path | None = None) -> list[str]:
    return list(split_files(dataset, root))


def find_split(dataset: str, name_or_path: str | Path, root: str | Path | None = None) -> Path:
    files = split_files(dataset, root)
    by_name = {name.casefold(): file for name, file in reversed(files.items())} | files
    name = str(name_or_path)
    path = by_name.get(name) or by_name.get(name.casefold()) or Path(name).expanduser()
    if not path.is_file():
        raise UserError(
            f"{dataset} has no split {name!r}. It has: {examples(files, 30) or 'none'}. "
            f"`fpad-bench splits make --dataset {dataset}` makes one."
        )
    return path


def read_split(path: Path) -> Split:
    split = read_document(path, Split, FORMAT, FORMAT_VERSION)
    if split.hash != split.content_hash():
        raise UserError(
            f"{path}: edited since it was made, for its hash does not match. "
            "`fpad-bench splits import` makes a split from class lists of your own."
        )
    listed = [*split.base, *split.novel]
    if twice := sorted({name for name in listed if listed.count(name) > 1}):
        raise UserError(f"{path}: base and novel must be disjoint, but repeat {examples(twice)}.")
    return split


def load_split(dataset: str, name_or_path: str | Path, root: str | Path | None = None) -> Split:
    """A published split, one that `splits make` saved for the data root, or any split file.

    Args:
        dataset: The data set's name.
        name_or_path: The split's name, or the path of its file.
        root: The data root.
    """
    path = find_split(dataset, name_or_path, root)
    split = read_split(path)
    if split.dataset != dataset:
        raise UserError(f"{path}: a split of {split.dataset}, not of {dataset}.")
    return split

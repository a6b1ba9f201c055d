"""The split file: which classes are base and which are novel."""

from pathlib import Path

import msgspec

from fpad_bench.common.documents import read_document
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import bundled

FORMAT = "fpad_bench/split"
FORMAT_VERSION = 1


class Recipe(msgspec.Struct, frozen=True):
    kind: str
    seed: int
    novel: int


class Split(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    dataset: str
    name: str
    base: list[str]
    novel: list[str]
    recipe: Recipe
    hash: str = ""

    def content_hash(self) -> str:
        return digest({**msgspec.to_builtins(self), "hash": ""})


def load_split(dataset: str, name_or_path: str | Path) -> Split:
    folder = bundled("splits") / "v1" / dataset
    path = folder / f"{name_or_path}.json"
    if not path.is_file():
        path = Path(name_or_path)
    if not path.is_file():
        known = examples(sorted(file.stem for file in folder.glob("*.json")), 30) or "none"
        raise UserError(f"{dataset} has no split {str(name_or_path)!r}. It has: {known}.")
    split = read_document(path, Split, FORMAT, FORMAT_VERSION)
    if split.hash != split.content_hash():
        raise UserError(f"{path}: edited since it was made, for its hash does not match.")
    if split.dataset != dataset:
        raise UserError(f"{path}: a split of {split.dataset}, not of {dataset}.")
    return split

"""Saving a split where runs find it, without replacing another."""

import os
from collections.abc import Sequence
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_json
from fpad_bench.data.cards import CARDS
from fpad_bench.splits.families import published_members
from fpad_bench.splits.split import Split, own_folders, published_folder, read_split, split_files


def save_split(
    split: Split,
    out: str | Path | None = None,
    *,
    root: str | Path | None = None,
    force: bool = False,
) -> Path:
    """Write a split, and give its path.

    Args:
        split: From `make_split` or `import_split`.
        out: The file to write; by default, the place where the split's name finds it.
        root: The data root.
        force: Replace a different file of your own. Nothing replaces a published split.
    """
    return save_splits([(split, out)], root, force)[0]


def save_splits(
    splits: Sequence[tuple[Split, str | Path | None]], root: str | Path | None, force: bool
) -> list[Path]:
    """Each split with its `out`. If one is refused, none is written."""
    paths = [_path(split, out, root, force) for split, out in splits]
    for (split, _), path in zip(splits, paths, strict=True):
        if not (path.exists() and _is_published(path)):
            write_json(path, split)
    return paths


def _path(split: Split, out: str | Path | None, root: str | Path | None, force: bool) -> Path:
    existing = split_files(split.dataset, root).get(split.name)
    if existing and _is_published(existing):
        published = read_split(existing)
        if (published.base, published.novel) != (split.base, split.novel):
            raise UserError(f"{split.name} is another, published split. Choose another --name.")
        if not out and split.recipe.review_hash:
            raise UserError(
                f"{split.name} is a published split, which cannot carry your review. Choose "
                "another --name, or keep the review where runs find it (docs/overlap.md)."
            )
        if not out:
            return existing
    elif not out and published_members(split.dataset, split.name):
        raise UserError(f"{split.name} is the name of a published family. Choose another --name.")
    usual = _usual_folder(split.dataset, root) / f"{split.name}.json"
    path = Path(out or existing or usual)
    if path.exists() and _is_published(path):
        raise UserError(f"{path}: a published split never changes. Choose another --out.")
    if path.is_dir():
        raise UserError(f"{path}: a folder. Give a file's path, such as {path / usual.name}.")
    if path.exists() and not force and split.hash.encode() not in path.read_bytes():
        raise UserError(f"{path}: exists. Choose another --name or --out, or give --force.")
    return path


def _usual_folder(dataset: str, root: str | Path | None) -> Path:
    """A built-in data set's folder is often shared, so only the user's own is written to."""
    in_data_folder, here = own_folders(dataset, root)
    folder = in_data_folder if in_data_folder.exists() else in_data_folder.parent
    # The superuser may write anywhere, so the folder's mode is asked too.
    writable = os.access(folder, os.W_OK) and folder.stat().st_mode & 0o222
    return in_data_folder if dataset not in CARDS and writable else here


def _is_published(path: Path) -> bool:
    return path.resolve().is_relative_to(published_folder().resolve())

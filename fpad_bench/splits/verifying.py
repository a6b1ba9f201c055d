"""Checking a split file: schema, hash, disjointness, ties, overlap table and regeneration."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from fpad_bench.common.documents import schema_faults
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.locations import data_root
from fpad_bench.data.annotations.reading import annotation_files
from fpad_bench.data.cards import CARDS, may_use_shipped
from fpad_bench.overlap.vocabularies import built_in_name, load_vocabularies
from fpad_bench.splits.classes import Classes, annotated_classes, classes_of
from fpad_bench.splits.control import Control
from fpad_bench.splits.draw import broken_ties, follow
from fpad_bench.splits.split import Split, load_split, published_folder, read_split


class Verification(msgspec.Struct):
    """A split is sound if it has no `faults`.

    `unchecked` says what could not be looked at, and `notes` what is unusual but allowed.
    """

    path: str
    faults: list[str] = []
    unchecked: list[str] = []
    notes: list[str] = []


def split_schema() -> dict[str, object]:
    schema = msgspec.json.schema(Split)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def verify_splits(
    paths: Sequence[str | Path] | None = None, root: str | Path | None = None
) -> list[Verification]:
    """Check split files, against the annotations too where they are at hand.

    Args:
        paths: The files; by default, all the published ones.
        root: The data root.
    """

    @cache
    def annotated(dataset: str) -> Classes | None:
        present = annotation_files(data_root(root) / dataset / "annotations")
        shipped = may_use_shipped(dataset, root)
        return annotated_classes(dataset, root) if present or shipped else None

    results = []
    for path in sorted(published_folder().glob("*/*.json")) if paths is None else map(Path, paths):
        result = Verification(str(path))
        results.append(result)
        with suppress(UserError):  # `read_split` says why a file is not JSON.
            result.faults += schema_faults(path, published_folder().parent / "split.schema.json")
        try:
            split = read_split(path)
            _check(split, annotated(split.dataset), result)
        except UserError as error:
            result.faults.append(str(error).removeprefix(f"{path}: "))
    return results


def _check(split: Split, annotated: Classes | None, result: Verification) -> None:
    recipe = split.recipe
    if not annotated:
        result.unchecked.append("classes and ties against the annotations, which are absent")
    own = Classes(split.dataset, split.classes, recipe.ties, 0)
    classes = annotated or (classes_of(split.dataset) if split.dataset in CARDS else own)
    if strays := sorted(set(split.classes) - set(classes.names)):
        raise UserError(f"{split.dataset} has no class {examples(strays)}.")
    if not {name for tie in recipe.ties for name in tie} <= set(split.classes):
        raise UserError("Its recipe ties classes that it does not list.")
    if lacking := [name for name in classes.in_one_subset() if name in split.novel]:
        result.notes.append(f"The training or the test videos lack novel {examples(lacking)}.")
    _check_ties(split, classes, result)
    if recipe.kind == "imported":
        result.unchecked.append("regeneration, for it was imported")
        return
    if recipe.novel_from:
        source = load_split(recipe.novel_from, split.name)
        novel = classes.spelt(source.novel, recipe.novel_from)
    else:
        novel = follow(classes.names, recipe)
    base = sorted(set(classes.names) - {*novel, *recipe.unused})
    if (novel, base) != (split.novel, split.base):
        result.faults.append("Its recipe gives other classes.")
    _check_control(split, classes, result)


def _check_ties(split: Split, classes: Classes, result: Verification) -> None:
    recipe = split.recipe
    if classes.ties and not recipe.ties and recipe.kind != "imported":
        result.unchecked.append("ties, which its recipe switches off")
        return
    for base, novel in broken_ties(classes.ties + recipe.ties, split.base, split.novel):
        tied = f"Base {base} is tied to novel {novel}"
        if (base, novel) in recipe.broken_ties:
            result.notes.append(f"{tied}; the split is kept as its source has it.")
        else:
            result.faults.append(f"{tied}.")


def _check_control(split: Split, classes: Classes, result: Verification) -> None:
    recipe = split.recipe
    if not recipe.level:
        return
    meant_clean = set() if recipe.share else set(split.novel) - set(recipe.added)
    if seen := meant_clean - set(recipe.clean):
        result.faults.append(f"Its novel classes {examples(sorted(seen))} are not clean.")
    if recipe.review_hash or not all(map(built_in_name, recipe.vocabularies)):
        result.unchecked.append("the overlap table, which came from your own files")
        return
    control = Control(load_vocabularies(list(recipe.vocabularies)))
    now, rows = control.applied(recipe, classes, recipe.level), control.rows(classes)
    if now.vocabularies != recipe.vocabularies:
        result.faults.append("Its vocabulary has changed.")
    elif (now.table_hash, now.clean) == (recipe.table_hash, recipe.clean):
        return
    elif all(row.reviewed for row in rows) and not any(v.synsets for v in control.vocabularies):
        result.faults.append("Its overlap table is not today's.")
    # Any other table was the matcher's, which improves: only a newly found overlap is a fault.
    elif found := [r.name for r in rows if r.name in meant_clean and r.overlaps(recipe.level)]:
        result.faults.append(f"By today's overlap table, novel {examples(found)} is not clean.")
    else:
        result.notes.append("The overlap table has changed since the split was made.")

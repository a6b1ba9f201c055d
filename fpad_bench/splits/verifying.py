"""Checking a split file: schema, hash, disjointness, ties, overlap table and regeneration."""

from pathlib import Path

import msgspec

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.locations import data_root
from fpad_bench.data.annotations.reading import annotation_files
from fpad_bench.data.cards import CARDS
from fpad_bench.overlap.vocabularies import built_in_name, load_vocabularies
from fpad_bench.splits.classes import Classes, annotated_classes, classes_of
from fpad_bench.splits.draw import broken_ties, follow
from fpad_bench.splits.making import with_control
from fpad_bench.splits.split import Split, load_split, published_folder, read_split


class Verification(msgspec.Struct):
    """A split is sound if it has no `faults`. `unchecked` says what could not be looked at,
    and `notes` name the ties that it breaks on purpose.
    """

    path: str
    faults: list[str] = []
    unchecked: list[str] = []
    notes: list[str] = []


def split_schema() -> dict[str, object]:
    schema = msgspec.json.schema(Split)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def verify_splits(
    paths: list[Path] | None = None, root: str | Path | None = None
) -> list[Verification]:
    """Check split files, by default the published ones, against the data where it is at hand."""
    annotated: dict[str, Classes | None] = {}
    results = []
    for path in sorted(published_folder().glob("*/*.json")) if paths is None else paths:
        result = Verification(str(path))
        results.append(result)
        try:
            split = read_split(path)
            if split.dataset not in annotated:
                present = annotation_files(data_root(root) / split.dataset / "annotations")
                found = annotated_classes(split.dataset, root) if present else None
                annotated[split.dataset] = found
            _check(split, annotated[split.dataset], result)
        except UserError as error:
            result.faults.append(str(error).removeprefix(f"{path}: "))
    return results


def _check(split: Split, annotated: Classes | None, result: Verification) -> None:
    recipe, listed = split.recipe, sorted(split.base + split.novel)
    if not annotated:
        result.unchecked.append("classes and ties against the annotations, which are absent")
    own = Classes(split.dataset, listed, recipe.ties, 0)
    classes = annotated or (classes_of(split.dataset) if split.dataset in CARDS else own)
    if strays := sorted(set(listed) - set(classes.names)):
        raise UserError(f"{split.dataset} has no class {examples(strays)}.")
    if not {name for tie in recipe.ties for name in tie} <= set(listed):
        raise UserError("Its recipe ties classes that it does not list.")
    if classes.ties and not recipe.ties and recipe.kind != "imported":
        result.unchecked.append("ties, which its recipe switches off")
        classes = classes._replace(ties=[])
    for pair in broken_ties(classes.ties + recipe.ties, split.base, split.novel):
        tied = "Base {} is tied to novel {}".format(*pair)
        if pair in recipe.broken_ties:
            result.notes.append(f"{tied}; the split is kept as its source has it.")
        else:
            result.faults.append(f"{tied}.")
    if recipe.kind == "imported":
        result.unchecked.append("regeneration, for it was imported")
        return
    if recipe.novel_from:
        source = load_split(recipe.novel_from, split.name)
        novel = classes.spelt(source.novel, recipe.novel_from)
    else:
        novel = follow(classes.names, recipe)
    if (novel, sorted(set(classes.names) - {*novel, *recipe.unused})) != (split.novel, split.base):
        result.faults.append("Its recipe gives other classes.")
    if recipe.level:
        _check_control(split, classes, result)


def _check_control(split: Split, classes: Classes, result: Verification) -> None:
    recipe = split.recipe
    if not recipe.share and (seen := set(split.novel) - {*recipe.clean, *recipe.added}):
        result.faults.append(f"Its novel classes {examples(sorted(seen))} are not clean.")
    if recipe.review_hash or not all(map(built_in_name, recipe.vocabularies)):
        result.unchecked.append("the overlap table, which came from your own files")
        return
    now = with_control(recipe, classes, load_vocabularies(list(recipe.vocabularies)), recipe.level)
    if now.vocabularies != recipe.vocabularies:
        result.faults.append("Its vocabulary has changed.")
    elif (now.table_hash, now.clean) != (recipe.table_hash, recipe.clean):
        result.faults.append("Its overlap table is not today's.")

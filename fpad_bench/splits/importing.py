"""Making a split, or a family of splits, from someone's class lists."""

import re
from collections.abc import Sequence
from pathlib import Path

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import read_text
from fpad_bench.common.progress import note
from fpad_bench.overlap.class_lists import read_class_list
from fpad_bench.overlap.vocabularies import plain
from fpad_bench.splits.base_time import note_training_data
from fpad_bench.splits.classes import Classes, classes_with_data
from fpad_bench.splits.control import Control, control_of
from fpad_bench.splits.describing import described, note_unreviewed
from fpad_bench.splits.draw import broken_ties
from fpad_bench.splits.split import Recipe, Split

Lists = str | Path | Sequence[str | Path]
_MAX_BYTES = 2 << 20


def import_split(
    dataset: str,
    novel: str | Path,
    base: str | Path | None = None,
    *,
    name: str,
    review: str | Path | None = None,
    ties: bool = True,
    source: str = "",
    root: str | Path | None = None,
) -> Split:
    """A split from someone's class lists. `save_split` writes it.

    Args:
        dataset: The data set's name.
        novel: The list of novel classes.
        base: The list of base classes; by default every other class.
        name: The split's name.
        review: A review file, whose verdicts the split then carries.
        ties: False accepts lists that part tied classes, so that the split verifies.
        source: Whom the lists are credited to.
        root: The data root.
    """
    classes = classes_with_data(dataset, root)
    control = control_of(classes, [], review, root)
    return _imported(
        classes, Path(novel), Path(base) if base else None, name, control, ties, source
    )


def import_family(
    dataset: str,
    novel: Lists,
    base: Lists | None = None,
    *,
    name: str,
    review: str | Path | None = None,
    ties: bool = True,
    source: str = "",
    root: str | Path | None = None,
) -> list[Split]:
    """A split for each list, named `<name>_<number>` by the last number in the list's file name.

    Args:
        dataset: The data set's name.
        novel: The lists of novel classes, or a folder of them. In a folder, `*novel.txt` lists go
            with their `*base.txt`, and any other files are then ignored.
        base: The lists of base classes, or a folder of them, with the same numbers; by default
            every other class.
        name: The family's name.
        review: A review file, whose verdicts the splits then carry.
        ties: False accepts lists that part tied classes, so that the splits verify.
        source: Whom the lists are credited to.
        root: The data root.
    """
    novel_lists, base_lists = _lists(novel, "novel"), _lists(base or [], "base")
    in_folder = novel_lists != _paths(novel)
    found_bases = [path for path in map(base_list_of, novel_lists) if path and in_folder]
    novels, bases = _by_number(novel_lists), _by_number(base_lists or found_bases)
    if base_lists and (alone := sorted(novels.keys() ^ bases.keys())):
        raise UserError(f"No pair of a novel and a base list has the number {examples(alone)}.")
    classes = classes_with_data(dataset, root)
    control = control_of(classes, [], review, root)
    return [
        _imported(classes, path, bases.get(number), f"{name}_{number}", control, ties, source)
        for number, path in sorted(novels.items())
    ]


def files_in(folder: Path, pattern: str) -> list[Path]:
    return sorted(p for p in folder.glob(pattern) if p.is_file() and not p.name.startswith("."))


def base_list_of(novel: Path) -> Path | None:
    path = novel.with_name(novel.name.removesuffix("novel.txt") + "base.txt")
    return path if path.is_file() else None


def listed_sides(classes: Classes, novel: Path, base: Path | None) -> tuple[list[str], list[str]]:
    """The base and the novel classes, as the data set spells them."""
    held_out = _listed(classes, novel)
    if not base:
        return sorted(set(classes.names) - set(held_out)), held_out
    return _listed(classes, base), held_out


def _listed(classes: Classes, path: Path) -> list[str]:
    """The classes are known here, so a single line that is not one of them can be split safely."""
    lines = read_text(path, _MAX_BYTES).strip().splitlines()
    if len(lines) == 1 and plain(lines[0]) not in map(plain, classes.names):
        names = [name.strip() for name in re.split(r"[,;\t]", lines[0]) if plain(name)]
        if len(names) > 1 and not any(map(str.isdecimal, names)):
            return classes.spelt(names, path)
    return classes.spelt(read_class_list(path), path)


def _imported(
    classes: Classes,
    novel_list: Path,
    base_list: Path | None,
    name: str,
    control: Control,
    ties: bool,
    source: str,
) -> Split:
    base, novel = listed_sides(classes, novel_list, base_list)
    if both := sorted(set(base) & set(novel)):
        raise UserError(
            f"{base_list} and {novel_list} both list {examples(both)}. Keep each in one."
        )
    if not base:
        raise UserError(
            f"{novel_list}: lists every class of {classes.dataset}, which leaves no base class."
        )
    if unused := sorted(set(classes.names) - {*base, *novel}):
        note(f"{name}: in neither list, and so not used: {examples(unused)}.")
    if lacking := [one for one in classes.in_one_subset() if one in novel]:
        note(f"{name}: runs will fail, for the training or test videos lack {examples(lacking)}.")
    broken = broken_ties(classes.ties, base, novel)
    if broken:
        pairs = (f"base {one} is tied to novel {other}" for one, other in broken)
        note(f"{name} breaks a tie: {examples(pairs, 3)}.")
    accepted = [] if ties else broken
    recipe = Recipe("imported", 0, len(novel), unused=unused, broken_ties=accepted, source=source)
    split = Split(dataset=classes.dataset, name=name, base=base, novel=novel, recipe=recipe)
    split = described(split, control.vocabularies, control.reviews)
    note_unreviewed(split)
    if classes.data:
        note_training_data(classes.data.training.values(), split)
    return split


def _paths(lists: Lists) -> list[Path]:
    return [Path(lists)] if isinstance(lists, str | Path) else list(map(Path, lists))


def _lists(lists: Lists, side: str) -> list[Path]:
    """The files given, or those of a folder: its `*<side>.txt`, or else its numbered ones."""
    paths = _paths(lists)
    if len(paths) != 1 or not (folder := paths[0]).is_dir():
        return paths
    other_side = files_in(folder, "*base.txt" if side == "novel" else "*novel.txt")
    numbered = [path for path in files_in(folder, "*[0-9]*") if path not in other_side]
    if found := files_in(folder, f"*{side}.txt") or numbered:
        return found
    inner = [str(path) for path in sorted(folder.glob("[!.]*")) if path.is_dir()]
    raise UserError(
        f"{folder}: holds no class list with a number in its name, such as split_0.txt."
        + (f" Give the folder of the {side} lists: {examples(inner)}?" if inner else "")
    )


def _by_number(paths: Sequence[Path]) -> dict[int, Path]:
    numbered: dict[int, Path] = {}
    for path in paths:
        numbers = re.findall(r"\d+", path.stem)
        if not numbers or numbered.setdefault(int(numbers[-1]), path) != path:
            raise UserError(
                f"{path}: each list of a family needs a last number of its own in its name, as in "
                "split_0.novel.txt."
            )
    return numbered

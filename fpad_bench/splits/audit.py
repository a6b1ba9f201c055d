"""How much of other people's "novel" classes the usual backbones have already seen."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.data.cards import CARDS
from fpad_bench.overlap.relations import LEVELS, Level
from fpad_bench.overlap.tables import find_overlap
from fpad_bench.overlap.vocabularies import VocabularySource, built_in_name, load_vocabularies
from fpad_bench.splits.classes import classes_of
from fpad_bench.splits.draw import broken_ties
from fpad_bench.splits.importing import base_list_of, files_in, listed_sides

_USUAL_VOCABULARIES = ("sports1m", "kinetics400", "kinetics600", "kinetics700", "kinetics710")


class AuditedSplit(msgspec.Struct):
    """`seen` counts the novel classes that overlap, by vocabulary and level."""

    folder: str
    file: str
    dataset: str
    novel: int
    seen: dict[str, dict[Level, int]]
    broken_ties: list[tuple[str, str]]


class Audit(msgspec.Struct, kw_only=True):
    format: str = "fpad_bench/audit"
    format_version: int = 1
    labelled_by: list[str]
    splits: list[AuditedSplit]


def audit_splits(
    folder: str | Path,
    vocabularies: Sequence[VocabularySource] | None = None,
    *,
    dataset: str | None = None,
    root: str | Path | None = None,
) -> Audit:
    """Count, for others' splits, the novel classes that backbones have seen and the broken ties.

    Args:
        folder: Holds `*novel.txt` lists at any depth, each with an optional `*base.txt`.
        vocabularies: Built-in names or class lists; by default Sports-1M and the Kinetics sets.
        dataset: Whose splits they are; by default, the folder on each list's path that names one.
        root: The data root.
    """
    folder, against = Path(folder), load_vocabularies(vocabularies or _USUAL_VOCABULARIES)
    by_dataset: dict[str, list[Path]] = {}
    for path in files_in(folder, "**/*novel.txt"):
        by_dataset.setdefault(dataset or _dataset_of(path), []).append(path)
    if not by_dataset:
        raise UserError(f"{folder}: holds no class list whose name ends in novel.txt.")
    splits, credits = [], set()
    for name, paths in by_dataset.items():
        classes = classes_of(name, root)
        tables = {
            one.name: find_overlap(classes.names, one, dataset=name, root=root) for one in against
        }
        for table in tables.values():
            credits.update(table.labelled_by)
            credits.update("the matcher's" for row in table.classes if not row.reviewed)
        for path in paths:
            base, novel = listed_sides(classes, path, base_list_of(path))
            seen = {
                title: {
                    level: sum(row.overlaps(level) for row in table.classes if row.name in novel)
                    for level in LEVELS
                }
                for title, table in tables.items()
            }
            where = path.parent.relative_to(folder).as_posix()
            ties = broken_ties(classes.ties, base, novel)
            splits.append(AuditedSplit(where, path.name, name, len(novel), seen, ties))
    return Audit(labelled_by=sorted(credits), splits=splits)


def _dataset_of(path: Path) -> str:
    named = (built_in_name(parent.name) for parent in path.resolve().parents)
    found = next((name for name in named if name in CARDS), None)
    if not found:
        raise UserError(f"{path}: no folder on its path is named after a data set. Give --dataset.")
    return found

"""How much of other people's "novel" classes the usual backbones have already seen."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_bytes, write_json
from fpad_bench.data.cards import CARDS
from fpad_bench.overlap.relations import LEVELS, Level
from fpad_bench.overlap.tables import find_overlap
from fpad_bench.overlap.vocabularies import VocabularySource, built_in_name, load_vocabularies
from fpad_bench.splits.classes import classes_of
from fpad_bench.splits.draw import broken_ties
from fpad_bench.splits.importing import base_list_beside, listed_sides, lists_in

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
        folder: Holds `*novel.txt` lists at any depth, each with an optional `*base.txt` beside it.
        vocabularies: Built-in names or class lists; by default Sports-1M and the Kinetics sets.
        dataset: Whose splits they are; by default, the folder on each list's path that names one.
        root: The data root.
    """
    folder, against = Path(folder), load_vocabularies(vocabularies or _USUAL_VOCABULARIES)
    by_dataset: dict[str, list[Path]] = {}
    for path in lists_in(folder, "**/*novel.txt"):
        by_dataset.setdefault(dataset or _dataset_of(path), []).append(path)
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
            base, novel = listed_sides(classes, path, base_list_beside(path))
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


def save_audit(audit: Audit, out: str | Path) -> None:
    write_json(Path(out, "audit.json"), audit)
    write_bytes(Path(out, "audit.md"), audit_page(audit).encode())


def audit_page(audit: Audit) -> str:
    """Markdown, with a row for each folder of splits."""
    groups: dict[str, list[AuditedSplit]] = {}
    for split in audit.splits:
        groups.setdefault(split.folder, []).append(split)
    vocabularies = list(audit.splits[0].seen)
    lines = [
        "# Novel classes that backbones have already seen",
        "",
        "A cell counts the novel classes of a split that overlap a pretraining vocabulary: the",
        "mean over the folder's splits, with the least and the most.",
        f"The verdicts are {' and '.join(audit.labelled_by)}.",
    ]
    for level in LEVELS:
        rows = [
            [folder, str(len(splits)), _spread([one.novel for one in splits])]
            + [_spread([one.seen[name][level] for one in splits]) for name in vocabularies]
            for folder, splits in groups.items()
        ]
        lines += _table(f"Level {level}", ["folder", "splits", "novel", *vocabularies], rows)
    rows = [[folder, *_ties(splits)] for folder, splits in groups.items()]
    lines += _table("Broken ties", ["folder", "splits that break a tie", "which"], rows)
    return "\n".join(lines) + "\n"


def _dataset_of(path: Path) -> str:
    named = (built_in_name(parent.name) for parent in path.resolve().parents)
    found = next((name for name in named if name in CARDS), None)
    if not found:
        raise UserError(f"{path}: no folder on its path is named after a data set. Give --dataset.")
    return found


def _spread(counts: list[int]) -> str:
    least, most = min(counts), max(counts)
    return str(least) if least == most else f"{mean(counts):.1f} ({least} to {most})"


def _ties(splits: list[AuditedSplit]) -> list[str]:
    broken = Counter(" and ".join(sorted(pair)) for one in splits for pair in one.broken_ties)
    which = "; ".join(f"{pair} in {count}" for pair, count in sorted(broken.items()))
    return [f"{sum(bool(one.broken_ties) for one in splits)} of {len(splits)}", which]


def _table(title: str, header: list[str], rows: list[list[str]]) -> list[str]:
    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\|<>\[\]*`&]|(?<![^\W_])_", r"\\\g<0>", cell) for cell in cells)
        return f"| {' | '.join(' '.join(cell.split()) for cell in escaped)} |"

    return ["", f"## {title}", "", line(header), "|---" * len(header) + "|", *map(line, rows)]

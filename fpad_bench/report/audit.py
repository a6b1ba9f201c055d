"""The page of an audit of other people's splits."""

from collections import Counter
from pathlib import Path
from statistics import mean

from fpad_bench.common.files import write_bytes, write_json
from fpad_bench.overlap.relations import LEVELS
from fpad_bench.report.grouping import grouped
from fpad_bench.report.table_formats import markdown_grid
from fpad_bench.splits.audit import Audit, AuditedSplit


def save_audit(audit: Audit, out: str | Path) -> None:
    write_json(Path(out, "audit.json"), audit)
    write_bytes(Path(out, "audit.md"), audit_page(audit).encode())


def audit_page(audit: Audit) -> str:
    """Markdown, with a row for each folder of splits."""
    groups = grouped(audit.splits, lambda split: split.folder)
    vocabularies = list(audit.splits[0].seen)
    lines = [
        "# Novel classes that backbones have already seen",
        "",
        "Each figure counts the novel classes of a split that overlap a pretraining vocabulary:",
        "the mean over the folder's splits, with the least and the most.",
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


def _spread(counts: list[int]) -> str:
    least, most = min(counts), max(counts)
    return str(least) if least == most else f"{mean(counts):.1f} ({least} to {most})"


def _ties(splits: list[AuditedSplit]) -> list[str]:
    broken = Counter(" and ".join(sorted(pair)) for one in splits for pair in one.broken_ties)
    which = "; ".join(f"{pair} in {count}" for pair, count in sorted(broken.items()))
    return [f"{sum(bool(one.broken_ties) for one in splits)} of {len(splits)}", which]


def _table(title: str, header: list[str], rows: list[list[str]]) -> list[str]:
    return ["", f"## {title}", "", markdown_grid([(name,) for name in header], rows)]

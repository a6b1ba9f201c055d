"""`fpad-bench report`: the leaderboard, and tables and figures for a paper."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.cli.shared import add_json, print_json
from fpad_bench.common.errors import UserError

if TYPE_CHECKING:
    from fpad_bench.report.build import Report

_MISMATCH, _PARTLY_CHECKED = 1, 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="*", type=Path, metavar="RESULTS", help="files or folders")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the page is DIR/index.html")
    parser.add_argument(
        "--published", action="store_true", help="put your results on the published boards"
    )
    boards = parser.add_mutually_exclusive_group()
    boards.add_argument(
        "--benchmark",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="only these benchmarks (default: the boards that your results are on)",
    )
    boards.add_argument("--all", action="store_true", help="add every published board and study")
    parser.add_argument(
        "--verify",
        action="store_true",
        help="rescore the saved predictions, and check a report that is in DIR already; "
        "exits with 1 on a mismatch, and with 3 if not everything could be checked",
    )
    add_json(parser)
    paper = parser.add_argument_group("tables and figures for a paper (each list is in order)")
    for name, metavar, meaning in (
        ("methods", "NAME[=NEW]", "choose and rename, as in: blind fpad=F-PAD dense=Ours"),
        ("metrics", "METRIC", "as in: pooled episode@0.7 pooled@0.3:0.7 (default: the track's)"),
        ("splits", "SPLIT", "splits, or families of them such as randomSplit"),
        ("shots", "N", "numbers of shots"),
    ):
        kind = int if name == "shots" else str
        paper.add_argument(
            f"--{name}",
            type=kind,
            nargs="+",
            action="extend",
            default=[],
            metavar=metavar,
            help=meaning,
        )
    paper.add_argument(
        "--significance", action="store_true", help="mark scores significantly below the best"
    )


def execute(args: argparse.Namespace) -> int:
    if not (args.out or args.verify):
        raise UserError("Give --out DIR, the folder for the report.")
    if args.verify:
        return _verify(args)
    made = _make(args)
    if args.json:
        print_json(made)
        return 0
    results = f"{made.results:,}"
    if made.published:
        results += f" of yours and {made.published:,} published"
    print(f"Results: {results}. Tables: {len(made.tables)}. Figures: {len(made.figures)}.")
    print(f"Leaderboard: {made.page}")
    return 0


def _make(args: argparse.Namespace) -> "Report":
    from fpad_bench.report.build import make_report

    return make_report(
        args.results,
        args.out,
        published=args.published,
        benchmarks=args.benchmark,
        everything=args.all,
        significance=args.significance,
        methods=args.methods,
        metrics=args.metrics,
        splits=args.splits,
        shots=args.shots,
    )


def _verify(args: argparse.Namespace) -> int:
    from fpad_bench.report.verify import verify_report

    found = verify_report(args.results, args.out, published=args.published)
    absent = len(found.without_predictions)
    lines = [*found.problems, f"Rescored {found.rescored:,} result(s) from their predictions."]
    if absent:
        lines.append(f"Not verified: {absent:,} result(s) have no predictions (.npz) next to them.")
    if found.files:
        lines.append(f"Compared {found.files:,} files in {args.out} with what the results give.")
    elif args.out and not found.problems:
        lines.append(f"Leaderboard: {_make(args).page}")
    if found.not_redrawn:
        lines.append(
            f"Not verified: {found.not_redrawn:,} files were made by another release or other "
            "library versions, so only their listed hashes were compared."
        )
    lines.append(f"{len(found.problems):,} mismatch(es).")
    if args.json:
        print_json(found)
    else:
        print(*lines, sep="\n")
    return _MISMATCH if found.problems else _PARTLY_CHECKED if absent or found.not_redrawn else 0

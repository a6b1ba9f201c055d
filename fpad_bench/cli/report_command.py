import argparse
from pathlib import Path

from fpad_bench.cli.shared import add_json, print_json
from fpad_bench.common.errors import UserError

_MISMATCH, _PARTLY_CHECKED = 1, 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help="files or folders")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the page is DIR/index.html")
    parser.add_argument(
        "--verify",
        action="store_true",
        help="rescore the saved predictions, and check a report that is in DIR already; "
        "exits with 1 on a mismatch, and with 3 if not everything could be checked",
    )
    add_json(parser)


def execute(args: argparse.Namespace) -> int:
    if not (args.out or args.verify):
        raise UserError("Give --out DIR, the folder for the report.")
    from fpad_bench.report.build import make_report

    if args.verify:
        return _verify(args)
    made = make_report(args.results, args.out)
    if args.json:
        print_json(made)
    else:
        print(
            f"Results: {made.results:,}. Tables: {len(made.tables)}. Figures: {len(made.figures)}."
        )
        print(f"Leaderboard: {made.page}")
    return 0


def _verify(args: argparse.Namespace) -> int:
    from fpad_bench.report.build import make_report
    from fpad_bench.report.verify import verify_report

    found = verify_report(args.results, args.out)
    absent = len(found.without_predictions)
    lines = [*found.problems, f"Rescored {found.rescored:,} result(s) from their predictions."]
    if absent:
        lines.append(f"Not verified: {absent:,} result(s) have no predictions (.npz) beside them.")
    if found.files:
        lines.append(f"Compared {found.files:,} files in {args.out} with what the results give.")
    elif args.out and not found.problems:
        lines.append(f"Leaderboard: {make_report(args.results, args.out).page}")
    if found.not_redrawn:
        lines.append(
            f"Not verified: {found.not_redrawn:,} files were drawn by other library versions, "
            "so only their listed hashes were compared."
        )
    lines.append(f"{len(found.problems):,} mismatch(es).")
    if args.json:
        print_json(found)
    else:
        print(*lines, sep="\n")
    return _MISMATCH if found.problems else _PARTLY_CHECKED if absent or found.not_redrawn else 0

import argparse
from pathlib import Path

from fpad_bench.cli.shared import add_data, add_json, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", metavar="PLAN", help="a TOML file, or a built-in plan's name")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=int, default=1, metavar="N", help="runs to make at once (default: 1)"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument(
        "--dry-run", action="store_true", help="check and show the plan, and run nothing"
    )
    parser.add_argument(
        "--out", type=Path, default="results", help="the results folder (default: results)"
    )
    add_data(parser)
    add_json(parser)


def execute(args: argparse.Namespace) -> int:
    from fpad_bench.sweeps.sweep import sweep, tally

    options = {
        name: getattr(args, name) for name in ("out", "data", "jobs", "scheduler", "dry_run")
    }
    outcomes = sweep(args.plan, **options)
    failed = [one for one in outcomes if one.error]
    if args.json:
        print_json({"runs": outcomes})
    else:
        for outcome in failed:
            print(f"failed: {outcome.run}: {outcome.error}")
        print(f"Runs in {args.out}: {tally(outcomes)}")
    return 1 if failed else 0

"""`run`: train a method and test it, on a benchmark, a family of splits or one split."""

import argparse
from pathlib import Path

from fpad_bench.cli.episode_options import add_options
from fpad_bench.cli.result_table import print_boards, print_estimates, print_family, print_run
from fpad_bench.cli.setting_option import add_settings
from fpad_bench.cli.shared import add_json, print_json
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.runs.spec import RunSpec


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        required=True,
        help="the method: a name from `list`, or your own as module:Class",
        metavar="METHOD",
    )
    parser.add_argument(
        "--benchmark",
        metavar="NAME",
        help="make all the runs of a benchmark, such as thumos14 (see `list`); for one run, give "
        "--dataset instead",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="runs of a benchmark to make at once (default: 1)"
    )
    add_options(parser, RunSpec, needs_dataset=False)
    add_settings(parser)
    parser.add_argument(
        "--save-model",
        type=Path,
        metavar="FILE",
        help="also save the trained model, as for `detect`",
    )
    parser.add_argument(
        "--retrain",
        action="store_true",
        help="start afresh: reuse no stored model, answer or result",
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="only count the episodes, calls and frames that are left",
    )
    parser.add_argument(
        "--out", type=Path, default="results", help="the results folder (default: results)"
    )
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    if args.benchmark:
        _run_benchmark(args)
    elif not args.dataset:
        raise UserError(
            "Give --benchmark NAME for a whole benchmark, or --dataset NAME for one run."
        )
    elif args.jobs is not None:
        raise UserError("--jobs goes with --benchmark. For other sets of runs, use `sweep`.")
    else:
        _run_splits(args)


def _run_benchmark(args: argparse.Namespace) -> None:
    from fpad_bench.benchmarking import run_benchmark
    from fpad_bench.protocol.benchmarks import find_benchmark
    from fpad_bench.sweeps.benchmark_runs import FREE_OPTIONS, refuse_decided

    benchmark = find_benchmark(args.benchmark)
    given = {name: value for name, value in vars(args).items() if value is not None}
    agreeing = {"dataset": benchmark.dataset, "track": benchmark.track}
    refuse_decided(benchmark, (name for name in given if agreeing.get(name) != given[name]))
    if args.save_model:
        raise UserError("--save-model takes one split, so give --dataset in place of --benchmark.")
    names = (*FREE_OPTIONS, "data", "jobs", "retrain", "dry_run", "out")
    options = {name: given[name] for name in names if name in given}
    done = run_benchmark(args.model, benchmark.name, settings=dict(args.set), **options)
    if args.dry_run:
        print_estimates(done.estimates, as_json=args.json)
        return
    if args.json:
        print_json(done)
    else:
        print_boards(done.boards)
    note(f"{len(done.results)} results are in {args.out}. `report` turns them into a leaderboard.")


def _run_splits(args: argparse.Namespace) -> None:
    from fpad_bench.runs import run
    from fpad_bench.runs.budget import Budget
    from fpad_bench.runs.estimate import estimate

    spec = RunSpec.from_arguments(vars(args) | {"settings": dict(args.set)})
    if args.save_model and len(spec.splits) > 1:
        raise UserError(f"--save-model takes one split, and {spec.split} is a family of them.")
    jobs, budget = run.family_jobs(spec), Budget(spec.max_calls)
    if args.dry_run:
        print_estimates([estimate(job, args.retrain) for job in jobs], as_json=args.json)
        return
    done = [run.execute(job, args.out, args.save_model, args.retrain, budget) for job in jobs]
    if len(done) == 1:
        print_run(*done[0], as_json=args.json)
    else:
        print_family(done, as_json=args.json)

"""`run`: train a method and test it, on one split or on a family of them."""

import argparse
import tomllib
from pathlib import Path
from typing import Any

from fpad_bench.cli.episode_options import add_options
from fpad_bench.cli.result_table import print_estimates, print_family, print_run
from fpad_bench.cli.shared import add_json
from fpad_bench.common.errors import UserError
from fpad_bench.runs.spec import RunSpec


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a method's name, or package.module:Class")
    add_options(parser, RunSpec)
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override a setting of the method's config; may be repeated",
    )
    parser.add_argument(
        "--save-model", type=Path, metavar="FILE", help="also save the model, for `detect`"
    )
    parser.add_argument(
        "--retrain", action="store_true", help="reuse no model and no answer from the cache"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="count the episodes, calls and frames, and stop"
    )
    parser.add_argument(
        "--out", type=Path, default="results", help="the results folder (default: results)"
    )
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.runs import run
    from fpad_bench.runs.budget import Budget
    from fpad_bench.runs.estimate import estimate

    spec = RunSpec.from_arguments(vars(args) | {"settings": dict(args.set)})
    if args.save_model and len(spec.splits) > 1:
        raise UserError(f"--save-model takes one split, and {spec.split} is a family of them.")
    jobs, budget = run.family_jobs(spec), Budget(spec.max_calls)
    if args.dry_run:
        print_estimates(list(map(estimate, jobs)), as_json=args.json)
        return
    done = [run.execute(job, args.out, args.save_model, args.retrain, budget) for job in jobs]
    if len(done) == 1:
        print_run(*done[0], as_json=args.json)
    else:
        print_family(done, as_json=args.json)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:  # A bare word, such as max.
        return name, value

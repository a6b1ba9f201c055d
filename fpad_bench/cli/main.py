"""The entry point: picks a command, and turns a user's mistake into one message."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from fpad_bench import __version__
from fpad_bench.common.errors import UserError, explained

# Each is a module here with `configure(parser)` and `execute(args)`, imported only when chosen.
COMMANDS = {
    "demo": "try every step from videos to a leaderboard, on small synthetic videos",
    "list": "list benchmarks, data sets, splits, tracks, metrics, methods and backbones",
    "data": "download or check a data set",
    "overlap": "find the classes that a backbone has seen in pretraining",
    "splits": "make, show, verify, import or audit base/novel splits",
    "episodes": "write episodes without their answers, for a method in another language",
    "export": "write a split for ActionFormer or OpenTAD to train on",
    "run": "train a method on the base classes and test it on episodes",
    "score": "compute the mAP of a file of detections",
    "extract": "compute features from a data set's videos, with a backbone",
    "sweep": "make many runs from a plan, such as a grid of methods and settings",
    "report": "make tables, figures and the leaderboard from results",
    "inspect": "show a run's errors on a page, episode by episode",
    "leakage": "measure whether a backbone does better on the classes that it has seen",
    "detect": "find activities in a video, given example clips or names",
}


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fpad-bench",
        description="A benchmark for few-shot temporal activity detection.",
        epilog="To begin: fpad-bench run --model sliding-window --dataset thumos14. "
        "Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in words[:1]:
            module = import_module(f"fpad_bench.cli.{name}_command")
            module.configure(command)
            command.set_defaults(execute=module.execute)
    return parser.parse_args(words)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    args = parse(sys.argv[1:] if argv is None else argv)
    try:
        return args.execute(args) or 0
    except (UserError, OSError) as error:
        print(f"error: {explained(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130

"""`episodes`: a label-free episode file."""

import argparse
from pathlib import Path

from fpad_bench.cli.episode_options import add_options
from fpad_bench.cli.shared import add_json, print_json
from fpad_bench.runs.spec import EpisodeChoice


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, EpisodeChoice)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the JSON file to write"
    )
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.exchange.episode_file import write_chosen

    written = write_chosen(EpisodeChoice.from_arguments(vars(args)), args.out)
    count = len(written.episodes)
    if args.json:
        print_json({"file": str(args.out), "episodes": count, "fingerprint": written.fingerprint})
    else:
        print(f"Wrote {count:,} episodes ({written.fingerprint[:12]}) to {args.out}")

"""`episodes`: a label-free episode file."""

import argparse
from pathlib import Path

from fpad_bench.cli.episode_options import add_episode_options, episode_options
from fpad_bench.cli.shared import add_json, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_episode_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a JSON file")
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.tools.episode_file import write_episodes

    written = write_episodes(out=args.out, **episode_options(args))
    count = len(written.episodes)
    if args.json:
        print_json({"file": str(args.out), "episodes": count, "fingerprint": written.fingerprint})
    else:
        print(f"Wrote {count:,} episodes ({written.fingerprint[:12]}) to {args.out}")

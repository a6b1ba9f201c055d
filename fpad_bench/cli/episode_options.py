"""The options that choose episodes."""

import argparse
from typing import Any

from fpad_bench.cli.shared import add_data

_COUNTS = {
    "ways": "classes in an episode (default: 5)",
    "shots": "support clips of each class (default: 1)",
    "seed": "drives the episodes and the training (default: 0)",
    "episodes": "how many (default: 1000)",
    "negatives": "further episodes whose query holds none of their classes (default: 0)",
}


def add_episode_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dataset", required=True, help="a folder name in the data root")
    parser.add_argument("--split", help="a split's name or file (default: randomSplit1)")
    for name, meaning in _COUNTS.items():
        parser.add_argument(f"--{name}", type=int, metavar="N", help=meaning)
    parser.add_argument(
        "--queries",
        choices=("test", "training"),
        help="training gives development episodes, for tuning, on split dev1 by default",
    )
    parser.add_argument("--features", help="a name or path (default: the data set's only features)")
    add_data(parser)


def episode_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as fields of EpisodeChoice."""
    names = ("dataset", "split", *_COUNTS, "queries", "features", "data")
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}

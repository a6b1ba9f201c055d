"""The options of `runs.spec`, as a command takes them."""

import argparse
from typing import get_args

from fpad_bench.cli.shared import DATASET_HELP, add_data
from fpad_bench.runs.spec import EpisodeChoice, options_of


def add_options(
    parser: argparse.ArgumentParser, spec: type[EpisodeChoice], needs_dataset: bool = True
) -> None:
    parser.add_argument("--dataset", required=needs_dataset, help=DATASET_HELP)
    for name, option in options_of(spec).items():
        is_number = option["kind"] is int
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=int if is_number else str,
            choices=get_args(option["kind"]) or None,
            metavar="N" if is_number else None,
            help=option["meaning"],
        )
    add_data(parser)

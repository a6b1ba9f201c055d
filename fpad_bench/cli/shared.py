"""Options and output that several commands have in common."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from fpad_bench.common.files import json_text

DATASET_HELP = "a built-in data set, such as thumos14, or a folder in the data root"


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="ROOT",
        help="the folder that holds the data sets (default: $FPAD_BENCH_DATA, else the one that "
        "`list` names)",
    )


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", default="auto", help="where networks run: auto (default), cpu, cuda or cuda:N"
    )


def print_json(document: object) -> None:
    sys.stdout.write(json_text(document))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain aligned columns, never wrapped or cut, so that the output survives a pipe."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())

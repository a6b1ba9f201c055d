"""A study as a command."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from fpad_bench.common.errors import UserError
from fpad_bench.sweeps.sweep import Outcome, tally

T = TypeVar("T")


def call_with_folders(study: Callable[..., T], about: str | None, **folders: str) -> T:
    """`folders` name and explain the study's parameters, which the command line gives in order."""
    parser = argparse.ArgumentParser(description=about)
    for name, meaning in folders.items():
        parser.add_argument(name, type=Path, help=meaning)
    try:
        return study(**vars(parser.parse_args()))
    except (UserError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


def run_as_command(study: Callable[..., list[Outcome]], about: str | None, **folders: str) -> None:
    """For a study that is a sweep of runs."""
    outcomes = call_with_folders(study, about, **folders)
    print(tally(outcomes))
    sys.exit(any(outcome.error for outcome in outcomes))

"""A study as a command."""

import argparse
from collections.abc import Callable
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.sweeps.sweep import Outcome, tally


def run_as_command(study: Callable[..., list[Outcome]], about: str | None, **folders: str) -> None:
    """`folders` name and explain the study's parameters, in order."""
    parser = argparse.ArgumentParser(description=about)
    for name, meaning in folders.items():
        parser.add_argument(name, type=Path, help=meaning)
    try:
        outcomes = study(**vars(parser.parse_args()))
    except (UserError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    print(tally(outcomes))
    parser.exit(any(outcome.error for outcome in outcomes))

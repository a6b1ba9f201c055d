"""`--set NAME=VALUE`, for the commands that run a method."""

import argparse
import tomllib
from typing import Any


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change one of the method's settings; repeat it for several",
    )


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (equals and name.isidentifier()):  # It is not quoted, as it may be a private address.
        raise argparse.ArgumentTypeError("write NAME=VALUE, as in hop=0.25")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:  # A bare word, such as max.
        return name, value

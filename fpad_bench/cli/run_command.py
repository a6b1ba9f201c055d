import argparse
import tomllib
from pathlib import Path
from typing import Any

from fpad_bench.cli.episode_options import add_episode_options, episode_options
from fpad_bench.cli.result_table import print_run
from fpad_bench.cli.shared import add_device, add_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a method's name, or package.module:Class")
    add_episode_options(parser)
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override a setting of the method's recipe; may be repeated",
    )
    parser.add_argument(
        "--backbone",
        help="train end to end on raw video, from this C3D checkpoint or from random-c3d",
    )
    parser.add_argument(
        "--supports", type=Path, metavar="DIR", help="take the supports from UCF101's clips in DIR"
    )
    parser.add_argument(
        "--save-model", type=Path, metavar="FILE", help="also save the model, for `detect`"
    )
    add_device(parser)
    parser.add_argument(
        "--out", type=Path, default="results", help="the results folder (default: results)"
    )
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.runs.run import run

    options: dict[str, Any] = episode_options(args) | {
        "settings": dict(args.set),
        "device": args.device,
    }
    options |= {"backbone": args.backbone, "supports": args.supports, "save_model": args.save_model}
    print_run(*run(args.model, out=args.out, **options), as_json=args.json)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:  # A bare word, such as max.
        return name, value

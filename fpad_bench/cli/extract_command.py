"""`extract`: videos to a feature folder."""

import argparse
from pathlib import Path

from fpad_bench.backbones.catalogue import BACKBONES
from fpad_bench.cli.shared import DATASET_HELP, add_data, add_device, add_json, print_json
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dataset", required=True, help=DATASET_HELP)
    parser.add_argument(
        "--backbone",
        required=True,
        help=f"the network that reads the frames: {', '.join(BACKBONES)} (see `list`). Options "
        "follow after commas, as in xclip,fps=2,stride=8",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write (default: features/<backbone> in the data set's folder)",
    )
    parser.add_argument(
        "--pretrained-on",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="all that the backbone was trained on, where that is not known: built-in "
        "vocabularies, class lists, web or none",
    )
    add_device(parser)
    add_data(parser)
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.extraction.extract import extract

    result = extract(
        args.dataset,
        args.backbone,
        data=args.data,
        out=args.out,
        device=args.device,
        pretrained_on=args.pretrained_on,
    )
    if args.json:
        print_json(result)
    else:
        lineage = ", ".join(result.card.pretrained_on) or "nothing (random weights)"
        print(f"{result.folder}: {result.card.backbone}, pretrained on {lineage}")
        print(
            f"{result.written:,} videos extracted, {result.kept:,} done before, "
            f"{result.missing:,} missing, {len(result.damaged):,} damaged"
        )
    for message in result.damaged.values():
        note(message)
    if result.damaged:
        raise UserError(
            "The videos named above have no features. Repair or replace them, and run this again."
        )

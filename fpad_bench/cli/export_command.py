"""`export`: a split for ActionFormer or OpenTAD."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from fpad_bench.cli.shared import DATASET_HELP, add_data, add_json, print_json
from fpad_bench.runs.spec import EpisodeChoice, options_of

if TYPE_CHECKING:
    from fpad_bench.exchange.export import Export


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dataset", required=True, help=DATASET_HELP)
    for name in ("track", "split", "queries", "features"):
        option = options_of(EpisodeChoice)[name]
        choices = get_args(option["kind"]) or None
        parser.add_argument(f"--{name}", choices=choices, help=option["meaning"])
    add_data(parser)
    parser.add_argument(
        "--class-agnostic", action="store_true", help="give all instances one label, for proposals"
    )
    parser.add_argument(
        "--validation",
        type=float,
        default=0,
        metavar="SHARE",
        help="hold out this share of the base videos, such as 0.2, as the subset `validation`",
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FOLDER",
        help="a new folder; the splits of a family each get one inside it",
    )
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.exchange.export import export_split

    choice = EpisodeChoice.from_arguments(vars(args))
    exports = []
    for split in (splits := choice.splits):
        folder = args.out / split if len(splits) > 1 else args.out
        export = export_split(
            choice.dataset,
            folder,
            track=choice.track,
            split=split,
            queries=choice.queries,
            features=choice.features,
            data=choice.data,
            class_agnostic=args.class_agnostic,
            validation=args.validation,
        )
        exports.append(export)
        if not args.json:
            _print(export, folder)
    if args.json:
        print_json(exports if len(exports) > 1 else exports[0])


def _print(export: "Export", folder: Path) -> None:
    counts = ", ".join(f"{count:,} {subset}" for subset, count in export.subsets.items())
    print(f"Wrote {export.split}{' (synthetic)' * export.synthetic} to {folder}: {counts} files")
    for name, values in (("ActionFormer", export.actionformer), ("OpenTAD", export.opentad)):
        print(f"  {name}: {', '.join(f'{key}={value}' for key, value in values.items())}")

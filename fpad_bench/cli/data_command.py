"""`data check` and `data download`."""

import argparse
from typing import TYPE_CHECKING

from fpad_bench.cli.shared import DATASET_HELP, add_data, add_json, print_json, print_table
from fpad_bench.common.errors import examples
from fpad_bench.data.tally import in_words

if TYPE_CHECKING:
    from fpad_bench.data.check import DataCheck


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    check = actions.add_parser("check", help="read a data set, and show what is in it")
    download = actions.add_parser("download", help="get a built-in data set's annotations")
    for action in (check, download):
        action.add_argument("dataset", metavar="DATASET", help=DATASET_HELP)
        add_data(action)
        add_json(action)
    check.add_argument("--features", metavar="NAME|PATH", help="check only these features")
    download.add_argument(
        "--features", metavar="RELEASE", help="also get published features; so far, only tsp"
    )


def execute(args: argparse.Namespace) -> None:
    if args.action == "download":
        from fpad_bench.data.download import download_data

        done = download_data(args.dataset, args.data, args.features)
        if args.json:
            print_json(done)
        else:
            state = (
                "Downloaded the annotations to" if done.downloaded else "Kept the annotations in"
            )
            features = [f"The features are in {done.features}."] if done.features else []
            print(f"{state} {done.annotations}.", *features, *done.directions, sep="\n")
        return
    from fpad_bench.data.check import check_data

    (print_json if args.json else _print_check)(check_data(args.dataset, args.data, args.features))


def _print_check(check: "DataCheck") -> None:
    synthetic = " (synthetic)" if check.synthetic and "synthetic" not in check.title else ""
    print(f"{check.title}{synthetic}: {len(check.classes):,} classes, in {check.folder}\n")
    print_table(
        ["subset", "videos", "hours", "instances", "missing videos"],
        [
            [
                name,
                f"{subset.videos:,}",
                "unknown" if subset.hours is None else f"{subset.hours:,.1f}",
                f"{subset.instances:,}",
                f"{subset.missing_videos:,} of {subset.official_videos:,}"
                if subset.official_videos
                else "-",
            ]
            for name, subset in (("training", check.training), ("test", check.test))
        ],
    )
    print()
    print_table(
        ["class", "training", "test", "median length (s)"],
        [
            [name, f"{one.training:,}", f"{one.test:,}", f"{one.median_seconds:,.1f}"]
            for name, one in check.per_class.items()
        ],
    )
    tally = check.tally
    print(f"\nRows: {tally.found:,} found, {tally.used:,} used")
    print(f"Left out: {in_words(tally.left_out) or 'none'}")
    print(f"Annotation files: {tally.files_read:,} read, {len(tally.files_skipped):,} skipped")
    for name, reason in tally.files_skipped.items():
        print(f"  {name}: {reason}")
    for features in check.features:
        print(
            f"Features {features.name}: {features.videos:,} videos, {features.width:,} wide; "
            f"{features.backbone}; pretrained on {', '.join(features.pretrained_on) or 'nothing'}"
        )
        if features.missing:
            print(f"  {len(features.missing):,} missing: {examples(features.missing)}")
    if not check.features:
        print("Features: none")
    print(f"Video files: {check.video_files:,}, with {check.missing_video_files:,} missing")
    if check.loss:
        print(f"\nRuns will stop. {check.loss}")

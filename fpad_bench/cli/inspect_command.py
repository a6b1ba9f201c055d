"""`inspect`: a page that shows where a run's errors are."""

import argparse
from pathlib import Path

from fpad_bench.cli.shared import add_data, add_json, print_json, print_table
from fpad_bench.inspection.frames import VIDEOS_WITH_FRAMES
from fpad_bench.inspection.inspection import inspect_result
from fpad_bench.inspection.page import score_name
from fpad_bench.results.summary import heading_lines

_PRINTED = ("errors", "profile", "by_length", "by_count", "classes")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, help="a result file, or a folder with one result")
    parser.add_argument("other", type=Path, nargs="?", help="a second run on the same episodes")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help="where to write index.html"
    )
    parser.add_argument(
        "--frames",
        type=int,
        default=VIDEOS_WITH_FRAMES,
        metavar="N",
        help=f"show frames of N videos, the worst episodes' first (default: {VIDEOS_WITH_FRAMES})",
    )
    add_data(parser)
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    found = inspect_result(
        args.result, args.other, out=args.out, data=args.data, frames=args.frames
    )
    if args.json:
        scores = {name: result.score for name, result in found.results.items()}
        tables = {name: getattr(found, name).to_dict("records") for name in _PRINTED}
        print_json({"page": str(found.page), "scores": scores} | tables)
        return
    for name, result in found.results.items():
        print(heading_lines(result)[0])
        print(f"Score: {100 * result.score:.1f} ({score_name(result)}, in %)")
        errors = found.errors[found.errors.run == name]
        without = (100 * errors.score_without).map("{:.1f}".format, na_action="ignore").fillna("")
        rows = zip(errors.kind, errors["count"].map("{:,}".format), without, strict=True)
        print_table(["kind", "count", "score without"], rows)
        print()
    print(f"Wrote {found.page}")

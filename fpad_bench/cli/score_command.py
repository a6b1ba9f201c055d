"""`score`: mAP of a detection file."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.cli.shared import add_json, print_json, print_table

if TYPE_CHECKING:
    from fpad_bench.metrics.scores import Scores


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--annotations", type=Path, required=True, metavar="PATH", help="a file or a folder"
    )
    parser.add_argument(
        "--predictions",
        type=Path,
        required=True,
        metavar="FILE",
        help="ActivityNet JSON, THUMOS14 text, or a table",
    )
    parser.add_argument("--subset", help="default: the one that the detections are on")
    parser.add_argument(
        "--tiou",
        type=thresholds,
        metavar="0.3,0.5",
        help="tIoU thresholds (default: 0.3, 0.4, and 0.5 to 0.95 in steps of 0.05)",
    )
    parser.add_argument(
        "--rule",
        choices=["activitynet", "thumos14"],
        default="activitynet",
        help="whose evaluator to equal (default: %(default)s)",
    )
    add_json(parser)


def thresholds(text: str) -> list[float]:
    return [float(word) for word in text.replace(",", " ").split()]


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.runs.score_file import score

    scores = score(
        args.annotations, args.predictions, subset=args.subset, tiou=args.tiou, rule=args.rule
    )
    (print_json if args.json else _print_scores)(scores)


def _print_scores(scores: "Scores") -> None:
    rows = [*scores.per_class.items(), ("mAP", scores.map)]
    print_table(
        ["AP (%) at tIoU", *(f"{threshold:6g}" for threshold in scores.tiou)],
        ([name, *(f"{100 * value:6.2f}" for value in values)] for name, values in rows),
    )
    over = ", ".join(f"{threshold:g}" for threshold in scores.average_over)
    print(f"\nAverage mAP: {100 * scores.average_map:.2f} (over tIoU {over})")

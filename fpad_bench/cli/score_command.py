"""`score`: mAP of a detection file."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from fpad_bench.cli.result_table import print_run
from fpad_bench.cli.shared import add_json, print_json, print_table
from fpad_bench.common.errors import UserError
from fpad_bench.data.dialect import Role, TimeUnit
from fpad_bench.data.tally import Fault

if TYPE_CHECKING:
    from fpad_bench.metrics.scores import Scores

_PLAIN_OPTIONS = (
    "subset",
    "tiou",
    "rule",
    "columns",
    "time_unit",
    "class_names",
    "class_column",
    "accept_left_out",
)
_SHARED_OPTIONS = ("prediction_columns", "prediction_time_unit", "fps")
_ENTRY_OPTIONS = ("name", "revision", "track", "features", "pretrained_on", "data", "out")


def configure(parser: argparse.ArgumentParser) -> None:
    truth = parser.add_mutually_exclusive_group(required=True)
    truth.add_argument(
        "--annotations", type=Path, metavar="PATH", help="the truth: a file or a folder"
    )
    truth.add_argument(
        "--episodes", type=Path, metavar="FILE", help="score answers to this file from `episodes`"
    )
    parser.add_argument(
        "--predictions",
        type=Path,
        required=True,
        metavar="FILE",
        help="the detections: JSON, THUMOS14 text, or a table",
    )
    plain = parser.add_argument_group("with --annotations")
    plain.add_argument(
        "--subset", help="the subset to score, or all (default: the one that the detections are on)"
    )
    plain.add_argument(
        "--tiou",
        type=thresholds,
        metavar="0.3,0.5",
        help="tIoU thresholds (default: 0.3, 0.4, and 0.5 to 0.95 in steps of 0.05)",
    )
    plain.add_argument(
        "--rule",
        choices=["activitynet", "thumos14"],
        help="which official evaluator to follow (default: activitynet)",
    )
    own = parser.add_argument_group("for files with other headings, units or class ids")
    for prefix, whose in (("", "truth"), ("prediction-", "detections")):
        own.add_argument(
            f"--{prefix}columns",
            type=role_and_column,
            nargs="+",
            action="extend",
            metavar="ROLE=COLUMN",
            help=f"headings or column numbers of the {whose}, such as label=verb_class",
        )
        own.add_argument(
            f"--{prefix}time-unit",
            choices=get_args(TimeUnit),
            help=f"the unit of times in the {whose}",
        )
    own.add_argument("--fps", type=float, help="the frame rate, for times in frames")
    own.add_argument("--class-names", type=Path, metavar="FILE", help="names for class ids")
    own.add_argument("--class-column", metavar="COLUMN", help="that file's column of names")
    own.add_argument(
        "--accept-left-out",
        nargs="+",
        choices=get_args(Fault),
        metavar="FAULT",
        help="go on without the truth's rows that have these faults, such as 'no class'",
    )
    entry = parser.add_argument_group("with --episodes, which saves a self-reported result")
    entry.add_argument("--name", help="the method's name (required)")
    entry.add_argument("--revision", type=int, help="the method's version number")
    entry.add_argument("--track", help="refuse the episode file if it is of another track")
    entry.add_argument(
        "--features", help="the features that the method used, for the leakage status"
    )
    entry.add_argument(
        "--pretrained-on",
        nargs="+",
        metavar="NAME|FILE",
        help="what else the method was pretrained on",
    )
    entry.add_argument("--data", type=Path, metavar="ROOT", help="the data root, if it has moved")
    entry.add_argument("--out", type=Path, help="the results folder (default: results)")
    add_json(parser)


def thresholds(text: str) -> list[float]:
    return [float(word) for word in text.replace(",", " ").split()]


def role_and_column(text: str) -> tuple[str, str]:
    role, _, column = text.partition("=")
    if (role := role.strip().lower()) not in get_args(Role) or not column:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not ROLE=COLUMN. The roles are {', '.join(get_args(Role))}."
        )
    return role, column


def execute(args: argparse.Namespace) -> None:
    plain, entry, shared = (
        {name: getattr(args, name) for name in names if getattr(args, name) is not None}
        for names in (_PLAIN_OPTIONS, _ENTRY_OPTIONS, _SHARED_OPTIONS)
    )
    if stray := plain if args.episodes else entry:
        option, mode = next(iter(stray)), "annotations" if args.episodes else "episodes"
        raise UserError(f"--{option.replace('_', '-')} goes only with --{mode}.")
    if args.episodes and not (args.name or "").strip():
        raise UserError("--episodes needs the method's --name, under which its result is saved.")
    given = (plain | entry | shared).items()
    options: dict[str, Any] = {n: dict(v) if n.endswith("columns") else v for n, v in given}
    if args.episodes:
        from fpad_bench.exchange.self_reported import score_episodes

        print_run(*score_episodes(args.episodes, args.predictions, **options), as_json=args.json)
    else:
        from fpad_bench.exchange.score_file import score

        scores = score(args.annotations, args.predictions, **options)
        (print_json if args.json else _print_scores)(scores)


def _print_scores(scores: "Scores") -> None:
    rows = [*scores.per_class.items(), ("mAP", scores.map)]
    print_table(
        ["AP (%) at tIoU", *(f"{threshold:6g}" for threshold in scores.tiou)],
        ([name, *(f"{100 * value:6.2f}" for value in values)] for name, values in rows),
    )
    over = ", ".join(f"{threshold:g}" for threshold in scores.average_over)
    print(f"\nAverage mAP: {100 * scores.average_map:.2f} (over tIoU {over})")

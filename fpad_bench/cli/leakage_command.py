"""`leakage`: whether a backbone gains more on the classes that it has seen."""

import argparse
from pathlib import Path

from fpad_bench.cli.shared import (
    DATASET_HELP,
    add_data,
    add_device,
    add_json,
    print_json,
    print_table,
)
from fpad_bench.common.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    def several(group: argparse._ActionsContainer, option: str, metavar: str, text: str) -> None:
        group.add_argument(
            option, nargs="+", action="extend", default=[], metavar=metavar, help=text
        )

    clips = parser.add_argument_group("on clips or pictures")
    several(clips, "--clips", "FOLDER", "a folder with a subfolder of files for each class")
    several(clips, "--backbone", "NAME", "two or more backbones, named as for `extract`")
    clips.add_argument(
        "--source-pattern",
        metavar="REGEX",
        help="finds the source video's name in a file's name (default: a subfolder or a UCF101 "
        "group is one source video, and so is any other file)",
    )

    instances = parser.add_argument_group("on a data set's instances")
    instances.add_argument("--dataset", help=DATASET_HELP)
    several(instances, "--features", "NAME", "two or more of its feature sets, by name or path")
    instances.add_argument(
        "--subset", choices=("all", "test"), default="all", help="which videos (default: all)"
    )

    seen = parser.add_argument_group(
        "which classes a backbone has seen (default: found from its pretraining)"
    )
    several(
        seen,
        "--pretrained-on",
        "BACKBONE=NAME",
        "what it was trained on: a built-in vocabulary, a class list, web or none",
    )
    several(seen, "--seen", "BACKBONE=FILE", "a list of the measured classes that it saw, or none")
    seen.add_argument(
        "--review",
        type=Path,
        metavar="FILE",
        help="your verdicts on overlap, from `overlap --write-review`",
    )

    parser.add_argument(
        "--shuffles",
        type=int,
        default=0,
        metavar="N",
        help="count false alarms, with the seen classes drawn at random N times",
    )
    several(parser, "--names", "NAME", "what the tables call the backbones, in their order")
    parser.add_argument("--title", help="what the tables call the clips or the data set")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("fpad_leakage"),
        metavar="DIR",
        help="for leakage.json, the tables and the figure (default: fpad_leakage)",
    )
    add_device(parser)
    add_data(parser)
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.report.tables import shown
    from fpad_bench.retrieval.measure import measure_leakage
    from fpad_bench.retrieval.presentation import extra_gain_table, score_table, size_of

    seen = _by_backbone("--seen", args.seen)
    if any(len(files) > 1 for files in seen.values()):
        raise UserError("--seen takes one list for each backbone.")
    measurement = measure_leakage(
        clips=args.clips,
        backbones=_with_names(args.backbone, args.names),
        dataset=args.dataset,
        features=_with_names(args.features, args.names),
        seen={name: files[0] for name, files in seen.items()},
        pretrained_on=_by_backbone("--pretrained-on", args.pretrained_on),
        review=args.review or True,
        source_pattern=args.source_pattern,
        subset=args.subset,
        shuffles=args.shuffles,
        title=args.title,
        out=args.out,
        data=args.data,
        device=args.device,
    )
    if args.json:
        print_json(measurement)
        return
    print(f"{measurement.summary}\n\n{measurement.title}: {size_of(measurement)}.")
    tables = {"One-shot retrieval mAP (%)": score_table(measurement)}
    if measurement.contrasts:
        tables["Extra gain (points, with its 95% interval)"] = extra_gain_table(measurement)
    for heading, table in tables.items():
        print(f"\n{heading}:")
        columns, body = table.grid()
        print_table([name for (name,) in columns], [list(map(shown, row)) for row in body])
    print()
    for note in measurement.notes:
        print(f"Note: {note}")
    print(f"Each class's score, the tables and the figure are in {args.out}.")


def _with_names(given: list[str], names: list[str]) -> list[str] | dict[str, str]:
    if not (given and names):
        return given
    if not len(given) == len(names) == len(set(names)):
        raise UserError(f"--names needs {len(given)} different names, one for each backbone.")
    return dict(zip(names, given, strict=True))


def _by_backbone(option: str, pairs: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        name, _, value = pair.rpartition("=")
        if not (name and value):
            raise UserError(f"{option} {pair}: say which backbone is meant, as in xclip={pair}.")
        values.setdefault(name, []).append(value)
    return values

"""`detect`: find activities in one video, given example clips or names."""

import argparse
from pathlib import Path

from fpad_bench.backbones.catalogue import BACKBONES
from fpad_bench.cli.setting_option import add_settings
from fpad_bench.cli.shared import add_device, add_json, print_json, print_table
from fpad_bench.common.files import check_writable, write_json
from fpad_bench.common.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO", help="the video to search")
    classes = parser.add_mutually_exclusive_group(required=True)
    classes.add_argument(
        "--examples",
        type=Path,
        metavar="DIR",
        help="a folder of trimmed clips for each class, or the clips of one class",
    )
    classes.add_argument(
        "--text",
        action="append",
        metavar="NAME",
        help='an activity to look for, such as "high jump"; repeat it for several',
    )
    parser.add_argument(
        "--model",
        help="a file from `run --save-model`, or a method that needs no training, such as vlm "
        "(default: sliding-window)",
    )
    parser.add_argument(
        "--method", metavar="MODULE:CLASS", help="the class of a saved model of your own"
    )
    add_settings(parser)
    parser.add_argument(
        "--max-calls", type=int, metavar="N", help="refuse if it takes more requests than this"
    )
    parser.add_argument(
        "--backbone",
        help=f"the network that reads the frames: {', '.join(BACKBONES)} (default: xclip)",
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="SCORE",
        help="the lowest score to list (default: halfway from a class's median to its best)",
    )
    add_device(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default="detections",
        metavar="DIR",
        help="the folder for the JSON file and the picture (default: detections)",
    )
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.report.timeline import save_timeline
    from fpad_bench.search.detect import detect

    check_writable(args.out)
    found = detect(
        args.video,
        args.examples,
        text=args.text or (),
        model=args.model,
        method=args.method,
        settings=dict(args.set),
        max_calls=args.max_calls,
        backbone=args.backbone,
        threshold=args.threshold,
        device=args.device,
    )
    if args.json:
        print_json(found)
    else:
        print_table(
            ["start", "end", "label", "score"],
            (
                [_clock(one.start), _clock(one.end), one.label, f"{one.score:.3f}"]
                for one in found.segments
            ),
        )
    caveat = ", trained on synthetic data" if found.synthetic else ""
    note(f"{found.method} on {found.backbone}{caveat}.")
    if found.usage:
        note(f"Used: {', '.join(f'{count:,} {name}' for name, count in found.usage.items())}")
    if found.weaker:
        note(f"{len(found.weaker):,} weaker segments are pale in the picture; see --threshold.")
        if args.threshold is None:
            note("Scores are relative: a class's best match can show even if it never occurs.")
    document, picture = (args.out / f"{args.video.name}.{kind}" for kind in ("json", "png"))
    write_json(document, found)
    save_timeline(found, picture)
    note(f"Saved {document} and {picture}")


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"

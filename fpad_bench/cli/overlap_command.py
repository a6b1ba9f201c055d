"""`fpad-bench overlap`: how each class relates to what a backbone was trained on."""

import argparse
from pathlib import Path

from fpad_bench.cli.shared import add_data, add_json, print_json, print_table
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.overlap.class_lists import read_class_list, why_unjudged
from fpad_bench.overlap.own_reviews import kept_review_files, review_folders
from fpad_bench.overlap.relations import LEVELS, ClassOverlap
from fpad_bench.overlap.tables import find_overlap
from fpad_bench.overlap.vocabularies import vocabulary_names


def configure(parser: argparse.ArgumentParser) -> None:
    classes = parser.add_mutually_exclusive_group(required=True)
    classes.add_argument("--dataset", help="take the classes of this data set")
    classes.add_argument(
        "--classes",
        type=Path,
        metavar="FILE",
        help="take the classes in this file, one on each line",
    )
    parser.add_argument(
        "--column", metavar="NAME", help="the column of --classes: its heading, or number from 1"
    )
    add_vocabulary(parser, required=True)
    review = parser.add_mutually_exclusive_group()
    add_review(review)
    review.add_argument(
        "--no-review",
        action="store_true",
        help="ignore all reviews, and show what the matcher finds",
    )
    parser.add_argument(
        "--write-review",
        type=Path,
        metavar="FILE",
        help="write a review for you to confirm, with the doubtful classes first",
    )
    add_data(parser)
    add_json(parser)


def add_vocabulary(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--vocabulary",
        action="extend",
        nargs="+",
        required=required,
        metavar="NAME|FILE",
        help="the class lists of the pretraining data, taken together: your own files, or "
        + ", ".join(vocabulary_names()),
    )


def add_review(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--review", type=Path, metavar="FILE", help="your own verdicts, which override the matcher"
    )


def execute(args: argparse.Namespace) -> None:
    if args.classes:
        classes = read_class_list(args.classes, args.column)
    elif args.column:
        raise UserError("--column chooses a column of --classes, not of --dataset.")
    else:
        from fpad_bench.splits.classes import classes_of

        classes = classes_of(args.dataset, args.data).names
    review = args.review or not args.no_review
    options = {"dataset": args.dataset, "review": review, "root": args.data}
    if args.write_review:
        from fpad_bench.overlap.review_draft import write_review

        path = write_review(classes, args.vocabulary, args.write_review, **options)
        note(f"Wrote {path}. Check each class there, and set `confirmed = true`.")
        note(_how_to_use(path, args.dataset, args.data))
        if not args.json:
            return
    overlap = find_overlap(classes, args.vocabulary, **options)
    if args.json:
        print_json(overlap)
        return
    print_table(["class", "relation", "matches", "evidence"], map(_row, overlap.classes))
    counts = (sum(row.overlaps(level) for row in overlap.classes) for level in LEVELS)
    print(
        f"\nClasses that overlap {' or '.join(overlap.vocabularies)}: {next(counts)} of "
        f"{len(classes)} at level direct, and {next(counts)} at level strict."
    )
    if overlap.labelled_by:
        print(f"Evidence marked [review] comes from a review ({'; '.join(overlap.labelled_by)}).")
    if unread := [row.name for row in overlap.classes if not row.understood]:
        print(why_unjudged(unread))
    if waiting := sum(not row.reviewed for row in overlap.classes):
        print(
            f"No review covers {waiting} of the classes, so they cannot be called clean. "
            "Start one with --write-review FILE."
        )


def _how_to_use(path: Path, dataset: str | None, root: Path | None) -> str:
    if dataset and any(map(path.samefile, kept_review_files(dataset, root))):
        return f"Every run on {dataset} reads it there."
    folder = review_folders(dataset, root)[0] if dataset else Path("<data root>", "<data set>")
    return (
        f"Then move it to {folder / 'review.toml'}, where every run reads it, or give it to "
        "`splits make` or `splits import` as --review."
    )


def _row(row: ClassOverlap) -> list[str]:
    if not row.matches:
        evidence = f"[review] {row.reason}" if row.reason else ""
        return [row.name, "none" if row.understood else "none?", "", evidence]
    best = row.matches[0]
    closest = dict.fromkeys(match.name for match in row.matches if match.relation == row.relation)
    source = "[review]" if best.score is None else f"[{best.score:.2f}]"
    return [row.name, row.relation, "; ".join(list(closest)[:2]), f"{source} {best.evidence}"]

"""`fpad-bench splits`: make, show, verify, import or audit base/novel splits."""

import argparse
from pathlib import Path

from fpad_bench.cli.overlap_command import add_review, add_vocabulary
from fpad_bench.cli.shared import DATASET_HELP, add_data, add_json, print_json, print_table
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.overlap.relations import LEVELS
from fpad_bench.splits.describing import closest_base
from fpad_bench.splits.families import family_members, family_of, published_members
from fpad_bench.splits.split import (
    Closest,
    Split,
    find_split,
    load_split,
    read_split,
    split_files,
)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    parsers = {}
    for name, action, summary in (
        ("make", _make, "draw a split: random, or controlled for the vocabularies given"),
        ("show", _show, "show a split's classes, and what each novel one is closest to"),
        ("verify", _verify, "check split files; by default, all the published ones"),
        ("import", _import, "make a split, or a family of splits, from someone's class lists"),
        ("audit", _audit, "count the novel classes of others' splits that backbones have seen"),
    ):
        parsers[name] = actions.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        parsers[name].set_defaults(action=action)
        add_data(parsers[name])
        add_json(parsers[name])
    make, show, verify, take, audit = parsers.values()
    for saving in (make, take):
        saving.add_argument("--dataset", required=True, help=DATASET_HELP)
        saving.add_argument("--name", required=saving is take, help="what `run --split` calls it")
        saving.add_argument(
            "--out",
            type=Path,
            metavar="PATH",
            help="the file to write, or a family's folder (default: where `run` finds it by name)",
        )
        saving.add_argument("--force", action="store_true", help="replace a split of your own")
        saving.add_argument(
            "--no-ties",
            action="store_true",
            help="allow tied classes, such as Diving and CliffDiving, on different sides",
        )
        add_review(saving)
    make.add_argument("--seed", type=int, default=1, help="which random draw (default: 1)")
    make.add_argument(
        "--novel",
        type=int,
        metavar="N",
        help="how many novel classes (default: the data set's usual number)",
    )
    add_vocabulary(make, required=False)
    make.add_argument("--level", choices=LEVELS, help="what counts as overlap (default: strict)")
    make.add_argument(
        "--share",
        type=int,
        metavar="PERCENT",
        help="let this share of the novel classes overlap, to measure what that is worth",
    )
    make.add_argument(
        "--development", action="store_true", help="draw a split for choosing settings"
    )
    take.add_argument(
        "--novel",
        type=Path,
        nargs="+",
        metavar="PATH",
        required=True,
        help="the list of novel classes; for a family, several numbered lists or a folder of them",
    )
    take.add_argument(
        "--base",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="the list of base classes (default: every other class)",
    )
    take.add_argument("--source", default="", metavar="TEXT", help="whom the lists are credited to")
    for reading in (show, verify):
        reading.add_argument(
            "splits", nargs="*", metavar="SPLIT", help="a file, a name or a family"
        )
        reading.add_argument("--split", action="append", default=[], help="the same as SPLIT")
        reading.add_argument(
            "--dataset", help="the data set of these splits; without SPLIT, take all its splits"
        )
    audit.add_argument(
        "folder", type=Path, help="a folder with lists named *novel.txt, and perhaps *base.txt"
    )
    audit.add_argument(
        "--dataset",
        help="the lists' data set (default: the one that a folder on their path is named after)",
    )
    add_vocabulary(audit, required=False)
    audit.add_argument(
        "--out", type=Path, metavar="DIR", help="also write audit.md and audit.json there"
    )


def execute(args: argparse.Namespace) -> int | None:
    if args.dataset == "toy":  # Its splits are written when it is drawn.
        from fpad_bench.data.dataset import load_dataset

        load_dataset(args.dataset, args.data)
    return args.action(args)


def _make(args: argparse.Namespace) -> None:
    from fpad_bench.splits.making import make_split

    split = make_split(
        args.dataset,
        seed=args.seed,
        novel=args.novel,
        vocabularies=args.vocabulary or (),
        level=args.level,
        share=args.share,
        review=args.review,
        ties=not args.no_ties,
        development=args.development,
        name=args.name,
        root=args.data,
    )
    _save(split, args)


def _import(args: argparse.Namespace) -> None:
    from fpad_bench.splits.importing import import_family, import_split
    from fpad_bench.splits.saving import save_splits

    options = {"name": args.name, "review": args.review, "source": args.source, "root": args.data}
    options["ties"] = not args.no_ties
    [novel, *more_novel], [base, *more_base] = args.novel, args.base or [None]
    if not (more_novel or more_base or novel.is_dir()):
        _save(import_split(args.dataset, novel, base, **options), args)
        return
    family = import_family(args.dataset, args.novel, args.base, **options)
    outs = [(split, args.out and args.out / f"{split.name}.json") for split in family]
    paths = save_splits(outs, args.data, args.force)
    _list([read_split(path) for path in paths], args)
    use = "" if args.out else f" Run them all with --split {args.name}."
    note(f"The {len(paths)} splits are in {paths[0].parent}.{use}")


def _save(split: Split, args: argparse.Namespace) -> None:
    from fpad_bench.splits.saving import save_split

    path = save_split(split, args.out, root=args.data, force=args.force)
    _print(read_split(path), args)
    note(f"The split is in {path}. Use it with --split {path if args.out else split.name}.")
    published = published_members(split.dataset, family := family_of(split.name))
    if published and split.name not in published:
        note(f"It is not part of the published family {family}, and is never averaged with it.")


def _show(args: argparse.Namespace) -> None:
    named = args.splits + args.split
    if len(named) > 1 or not (named or args.dataset):
        raise UserError("Give one split to show, or just --dataset to list that data set's.")
    paths = _paths(named[0], args) if named else split_files(args.dataset, args.data).values()
    splits = [
        load_split(args.dataset, path) if args.dataset else read_split(path) for path in paths
    ]
    if named and len(splits) == 1:
        _print(splits[0], args)
    else:
        _list(splits, args)


def _list(splits: list[Split], args: argparse.Namespace) -> None:
    if args.json:
        print_json(splits)
        return
    rows = ([s.name, len(s.base), len(s.novel), _recipe(s), s.hash[:12]] for s in splits)
    print_table(["split", "base", "novel", "recipe", "hash"], rows)


def _verify(args: argparse.Namespace) -> int:
    from fpad_bench.splits.verifying import verify_splits

    named = args.splits + args.split
    paths = [path for one in named for path in _paths(one, args)]
    if args.dataset and not named:
        paths = list(split_files(args.dataset, args.data).values())
        if not paths:
            raise UserError(f"{args.dataset} has no splits to verify.")
    results = verify_splits(paths or None, args.data)
    if args.json:
        print_json(results)
    else:
        for result in results:
            print(
                f"{'FAILED' if result.faults else 'ok':6}  {result.path}",
                *result.faults,
                *result.notes,
                sep="\n        ",
            )
        for what in dict.fromkeys(what for result in results for what in result.unchecked):
            print(f"Not checked for {sum(what in r.unchecked for r in results)}: {what}.")
    return 2 if any(result.faults for result in results) else 0


def _audit(args: argparse.Namespace) -> None:
    from fpad_bench.report.audit import audit_page, save_audit
    from fpad_bench.splits.audit import audit_splits

    audit = audit_splits(args.folder, args.vocabulary, dataset=args.dataset, root=args.data)
    if args.out:
        save_audit(audit, args.out)
    if args.json:
        print_json(audit)
    else:
        print(audit_page(audit), end="")


def _paths(name: str, args: argparse.Namespace) -> list[Path]:
    """The file of a split, or those of a family."""
    if args.dataset:
        names = family_members(args.dataset, name, args.data) or [name]
        return [find_split(args.dataset, one, args.data) for one in names]
    if not Path(name).is_file():
        raise UserError(f"{name}: no such file. For a split's name, give --dataset too.")
    return [Path(name)]


def _print(split: Split, args: argparse.Namespace) -> None:
    if args.json:
        print_json(split)
        return
    print(f"{split.dataset}, {split.name} ({split.hash[:12]}): {_recipe(split)}")
    print(f"{split.recipe.source}\n" if split.recipe.source else "")
    columns = {**split.closest_pretraining, "base classes": closest_base(split)}
    print_table(
        [f"novel ({len(split.novel)})", *(f"closest in {title}" for title in columns)],
        (
            [name, *(_closest_text(column.get(name)) for column in columns.values())]
            for name in split.novel
        ),
    )
    print(f"\nbase ({len(split.base)}): {', '.join(split.base)}")
    if split.recipe.unused:
        print(f"unused ({len(split.recipe.unused)}): {', '.join(split.recipe.unused)}")
    for base, novel in split.recipe.broken_ties:
        print(f"It breaks a tie: base {base} is tied to novel {novel}.")


def _closest_text(closest: Closest | None) -> str:
    if closest is None:
        return ""
    return f"{closest.relation}: {closest.name}" if closest.name else closest.relation


def _recipe(split: Split) -> str:
    recipe = split.recipe
    if recipe.kind == "imported" or len(recipe.added) == recipe.novel:
        return recipe.kind
    parts = [f"{recipe.share}% overlapping" if recipe.kind == "share" else recipe.kind]
    if recipe.level:
        parts.append(f"level {recipe.level} against {' and '.join(recipe.vocabularies)}")
    if recipe.added:
        parts.append(f"with the overlapping {' and '.join(recipe.added)} added")
    return ", ".join([*parts, f"seed {recipe.seed}"])

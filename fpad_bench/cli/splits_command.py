"""`fpad-bench splits`: make, show, verify, import or audit base/novel splits."""

import argparse
from pathlib import Path

from fpad_bench.cli.overlap_command import add_review, add_vocabulary
from fpad_bench.cli.shared import add_data, add_json, print_json, print_table
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.overlap.relations import LEVELS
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
        ("import", _import, "make a split from someone's class lists"),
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
        saving.add_argument("--dataset", required=True)
        saving.add_argument("--name", required=saving is take, help="what `run --split` calls it")
        saving.add_argument("--out", type=Path, metavar="FILE", help="write here, not by its name")
        saving.add_argument("--force", action="store_true", help="replace a split of your own")
    make.add_argument("--seed", type=int, default=1, help="default: 1")
    make.add_argument("--novel", type=int, metavar="N", help="default: the data set's usual size")
    add_vocabulary(make, required=False)
    make.add_argument("--level", choices=LEVELS, help="what counts as overlap (default: strict)")
    make.add_argument("--share", type=int, metavar="PERCENT", help="of novel classes that overlap")
    add_review(make)
    make.add_argument("--no-ties", action="store_true", help="let tied classes be parted")
    make.add_argument("--development", action="store_true", help="a split to tune on")
    take.add_argument("--novel", type=Path, metavar="FILE", required=True, help="a class list")
    take.add_argument("--base", type=Path, metavar="FILE", help="default: every other class")
    for reading in (show, verify):
        reading.add_argument("splits", nargs="*", metavar="SPLIT", help="a file, or a name")
        reading.add_argument("--split", action="append", default=[], help="the same as SPLIT")
        reading.add_argument("--dataset", help="whose splits the names are; alone, all of them")
    audit.add_argument("folder", type=Path, help="holds *novel.txt lists, with *base.txt beside")
    audit.add_argument("--dataset", help="default: the folder on each list's path that names one")
    add_vocabulary(audit, required=False)
    audit.add_argument("--out", type=Path, metavar="DIR", help="write audit.md and audit.json")


def execute(args: argparse.Namespace) -> int | None:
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
    from fpad_bench.splits.making import import_split

    _save(import_split(args.dataset, args.novel, args.base, name=args.name, root=args.data), args)


def _save(split: Split, args: argparse.Namespace) -> None:
    from fpad_bench.splits.making import save_split

    path = save_split(split, args.out, root=args.data, force=args.force)
    _print(read_split(path), args)
    note(f"The split is in {path}. Use it with --split {path if args.out else split.name}.")


def _show(args: argparse.Namespace) -> None:
    named = args.splits + args.split
    if len(named) == 1:
        [one] = named
        _print(
            load_split(args.dataset, one, args.data) if args.dataset else read_split(_file(one)),
            args,
        )
        return
    if named or not args.dataset:
        raise UserError("Give one split to show, or just --dataset to list that data set's.")
    splits = [read_split(path) for path in split_files(args.dataset, args.data).values()]
    if args.json:
        print_json(splits)
        return
    rows = ([s.name, len(s.base), len(s.novel), _recipe(s), s.hash[:12]] for s in splits)
    print_table(["split", "base", "novel", "recipe", "hash"], rows)


def _verify(args: argparse.Namespace) -> int:
    from fpad_bench.splits.verifying import verify_splits

    named = args.splits + args.split
    paths = [
        find_split(args.dataset, one, args.data) if args.dataset else _file(one) for one in named
    ]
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
    from fpad_bench.splits.audit import audit_page, audit_splits, save_audit

    audit = audit_splits(args.folder, args.vocabulary, dataset=args.dataset, root=args.data)
    if args.out:
        save_audit(audit, args.out)
    if args.json:
        print_json(audit)
    else:
        print(audit_page(audit), end="")


def _file(name: str) -> Path:
    if not Path(name).is_file():
        raise UserError(f"{name}: no such file. For a split's name, give --dataset too.")
    return Path(name)


def _print(split: Split, args: argparse.Namespace) -> None:
    if args.json:
        print_json(split)
        return
    print(f"{split.dataset}, {split.name} ({split.hash[:12]}): {_recipe(split)}\n")
    columns = {**split.closest_pretraining, "base classes": split.closest_base}
    print_table(
        [f"novel ({len(split.novel)})", *(f"closest in {title}" for title in columns)],
        ([name, *(_cell(column.get(name)) for column in columns.values())] for name in split.novel),
    )
    print(f"\nbase ({len(split.base)}): {', '.join(split.base)}")


def _cell(closest: Closest | None) -> str:
    if closest is None:
        return ""
    return f"{closest.relation}: {closest.name}" if closest.name else closest.relation


def _recipe(split: Split) -> str:
    recipe = split.recipe
    if recipe.kind == "imported":
        return recipe.kind
    parts = [f"{recipe.share}% overlapping" if recipe.kind == "share" else recipe.kind]
    if recipe.level:
        parts.append(f"level {recipe.level} against {' and '.join(recipe.vocabularies)}")
    if recipe.added:
        parts.append(f"with the overlapping {' and '.join(recipe.added)} added")
    return ", ".join([*parts, f"seed {recipe.seed}"])

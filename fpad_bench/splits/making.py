"""Making a split, by drawing it or from class lists, and saving it where runs find it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import write_json
from fpad_bench.common.hashing import digest
from fpad_bench.common.progress import note
from fpad_bench.data.cards import CARDS
from fpad_bench.overlap.class_lists import read_class_list
from fpad_bench.overlap.matcher.cached import closest_classes
from fpad_bench.overlap.relations import LEVELS, ClassOverlap, Level
from fpad_bench.overlap.review import read_review
from fpad_bench.overlap.tables import find_overlap
from fpad_bench.overlap.vocabularies import (
    Vocabulary,
    VocabularySource,
    load_vocabularies,
    vocabulary_hash,
)
from fpad_bench.splits.classes import Classes, classes_of
from fpad_bench.splits.draw import broken_ties, follow, is_possible
from fpad_bench.splits.split import (
    Closest,
    Kind,
    Recipe,
    Split,
    load_split,
    own_folders,
    published_folder,
    read_split,
    split_files,
)

_LEAST_NOVEL = 2
_WAYS = 5


def make_split(
    dataset: str,
    *,
    seed: int = 1,
    novel: int | None = None,
    vocabularies: VocabularySource | Sequence[VocabularySource] = (),
    level: Level | None = None,
    share: int | None = None,
    review: str | Path | None = None,
    ties: bool = True,
    development: bool = False,
    name: str | None = None,
    root: str | Path | None = None,
) -> Split:
    """Draw a split: at random or, given vocabularies, with novel classes that none overlaps.

    `level` defaults to `strict`. `share` is the percentage of novel classes that do overlap.
    `development` draws a split to tune on. `save_split` writes the result.
    """
    classes, against = classes_of(dataset, root), load_vocabularies(vocabularies)
    if not against and (level or review or share is not None):
        raise UserError("A control level, a share or a review needs a --vocabulary to go by.")
    if level not in (None, *LEVELS) or not 0 <= (share or 0) <= 100:
        raise UserError("The level is direct or strict, and the share a percentage, 0 to 100.")
    size = classes.default_novel if novel is None else novel
    if not _LEAST_NOVEL <= size < len(classes.names):
        raise UserError(
            f"{dataset} has {len(classes.names)} classes, and a split needs at least "
            f"{_LEAST_NOVEL} novel and 1 base: {size} novel classes will not do."
        )
    kind: Kind = "random" if not against else "controlled" if share is None else "share"
    recipe = Recipe("development" if development else kind, seed, size, classes.ties * ties)
    if against:
        recipe = with_control(replace(recipe, share=share), classes, against, level, review)
        if recipe.avoided:
            note(f"WordNet cannot judge {examples(recipe.avoided)}. A --review can clear them.")
        elif not review and not find_overlap(classes.names, against, dataset=dataset).is_reviewed:
            note(
                "The matcher alone judged overlap, and it misses some: check, and give a --review."
            )
    if development and dataset in CARDS:
        recipe = replace(
            recipe, avoided=recipe.avoided + load_split(dataset, "dev1").recipe.avoided
        )
    if not is_possible(classes.names, recipe):
        raise UserError(_why_impossible(classes, recipe, against, review))
    name = name or _usual_name(recipe, classes)
    drawn = follow(classes.names, recipe)
    base = sorted(set(classes.names) - set(drawn))
    return described(
        Split(dataset=dataset, name=name, base=base, novel=drawn, recipe=recipe), against, review
    )


def import_split(
    dataset: str,
    novel: str | Path,
    base: str | Path | None = None,
    *,
    name: str,
    root: str | Path | None = None,
) -> Split:
    """A split from someone's class lists. Without `base`, every other class is base."""
    classes = classes_of(dataset, root)
    held_out = classes.spelt(read_class_list(Path(novel)), novel)
    rest = sorted(set(classes.names) - set(held_out))
    trained = classes.spelt(read_class_list(Path(base)), base) if base else rest
    if both := sorted(set(trained) & set(held_out)):
        raise UserError(f"{base} and {novel} both list {examples(both)}. Keep each in one.")
    if not trained:
        raise UserError(f"{novel}: lists every class of {dataset}, which leaves no base class.")
    if left_out := sorted(set(rest) - set(trained)):
        note(f"In neither list, and so not used: {examples(left_out)}.")
    for tied_base, tied_novel in broken_ties(classes.ties, trained, held_out):
        note(f"The lists break a tie: base {tied_base} shares its videos with novel {tied_novel}.")
    recipe = Recipe("imported", 0, len(held_out))
    return described(Split(dataset=dataset, name=name, base=trained, novel=held_out, recipe=recipe))


def save_split(
    split: Split,
    out: str | Path | None = None,
    *,
    root: str | Path | None = None,
    force: bool = False,
) -> Path:
    """Write to `out`, else where the split's name finds it. Only `force` replaces another split."""
    existing = split_files(split.dataset, root).get(split.name)
    if existing and existing.is_relative_to(published_folder()):
        published = read_split(existing)
        if (published.base, published.novel) != (split.base, split.novel):
            raise UserError(f"{split.name} is another, published split. Choose another --name.")
        if not out:
            return existing
    beside_data, here = own_folders(split.dataset, root)
    # A built-in data set's folder is often shared, so only the user's own is written to.
    is_own = split.dataset not in CARDS
    folder = beside_data if beside_data.exists() else beside_data.parent
    # The superuser may write anywhere, so the folder's mode is asked too.
    writable = os.access(folder, os.W_OK) and folder.stat().st_mode & 0o222
    usual = (beside_data if is_own and writable else here) / f"{split.name}.json"
    path = Path(out or existing or usual)
    if path.resolve().is_relative_to(published_folder().resolve()) and path.exists():
        raise UserError(f"{path}: a published split never changes. Choose another --out.")
    if path.is_dir():
        raise UserError(f"{path}: a folder. Give a file's path, such as {path / usual.name}.")
    if path.exists() and not force and split.hash.encode() not in path.read_bytes():
        raise UserError(f"{path}: exists. Choose another --name or --out, or give --force.")
    write_json(path, split)
    return path


def with_control(
    recipe: Recipe,
    classes: Classes,
    against: Sequence[Vocabulary],
    level: Level | None,
    review: str | Path | None = None,
) -> Recipe:
    level = level or "strict"
    rows = _rows(classes.dataset, classes.names, against, review)
    return replace(
        recipe,
        level=level,
        table_hash=digest({row.name: row.relation for row in rows}),
        review_hash=digest(msgspec.to_builtins(read_review(Path(review)))) if review else "",
        vocabularies={vocabulary.name: vocabulary_hash(vocabulary) for vocabulary in against},
        clean=[row.name for row in rows if row.understood and not row.overlaps(level)],
        avoided=[row.name for row in rows if not row.understood],
    )


def described(
    split: Split, against: Sequence[Vocabulary] = (), review: str | Path | None = None
) -> Split:
    """With each novel class's closest pretraining and base classes, and the hash of it all."""
    if not re.fullmatch(r"\w[\w.+-]{0,99}", split.name):
        raise UserError(f"{split.name!r} cannot name a split. Use letters, digits and _ . + -.")
    pretraining = {}
    for vocabulary in against:
        rows = _rows(split.dataset, sorted(split.base + split.novel), [vocabulary], review)
        pretraining[vocabulary.name] = {
            row.name: Closest(row.relation, row.matches[0].name if row.matches else "")
            for row in rows
            if row.name in split.novel
        }
    nearest = closest_classes(split.novel, split.base)
    base = {
        name: Closest(match.relation, match.name, match.score)
        for name, match in zip(split.novel, nearest, strict=True)
    }
    return replace(split, closest_pretraining=pretraining, closest_base=base).sealed()


def _rows(
    dataset: str, names: list[str], against: Sequence[Vocabulary], review: str | Path | None
) -> list[ClassOverlap]:
    return find_overlap(names, against, dataset=dataset, review=review or True).classes


def _usual_name(recipe: Recipe, classes: Classes) -> str:
    """As the published splits are named, where Sports-1M goes without saying."""
    words = []
    if recipe.level:
        words.append("controlled" if recipe.level == "direct" else "strict")
    if list(recipe.vocabularies) != ["sports1m"]:
        words += [re.sub(r"\W", "_", Path(name).stem)[:20] for name in recipe.vocabularies][:3]
    if recipe.share is not None:
        words.append(f"share{recipe.share}")
    if classes.ties and not recipe.ties:
        words.append("untied")
    if recipe.novel != classes.default_novel:
        words.append(f"novel{recipe.novel}")
    drawn = "dev" if recipe.kind == "development" else "randomSplit"
    return "_".join([*words, f"{drawn}{recipe.seed}"])


def _why_impossible(
    classes: Classes, recipe: Recipe, against: Sequence[Vocabulary], review: str | Path | None
) -> str:
    def sizes(recipe: Recipe) -> list[int]:
        every = range(_LEAST_NOVEL, len(classes.names))
        return [size for size in every if is_possible(classes.names, replace(recipe, novel=size))]

    wanted = f"No split of {classes.dataset} with {recipe.novel} novel classes"
    wanted += f", {recipe.share}% of them overlapping," if recipe.share else ""
    mends = []
    if possible := sizes(recipe):
        nearest = min(possible, key=lambda size: abs(size - recipe.novel))
        mends.append(f"--novel {nearest}" + " (too few for 5-way episodes)" * (nearest < _WAYS))
    if recipe.ties and is_possible(classes.names, replace(recipe, ties=[])):
        mends.append("--no-ties, which lets classes that share their videos be parted")
    if not recipe.level:
        rule = "avoids the published novel classes" if recipe.avoided else "keeps its ties"
        return f"{wanted} {rule}. Possible: {'; '.join(mends) or 'no other size'}."
    if recipe.level == "strict":
        direct = sizes(with_control(recipe, classes, against, "direct", review))
        if looser := [size for size in direct if size <= recipe.novel and size not in possible]:
            mends.append(f"--level direct --novel {looser[-1]}")
    shares = (0, 25, 50, 75, 100)
    if fit := [one for one in shares if is_possible(classes.names, replace(recipe, share=one))]:
        mends.append(f"--share {' or '.join(map(str, fit))}, the percentage that overlaps")
    overlapping = len(classes.names) - len(recipe.clean) - len(recipe.avoided)
    exists = "" if possible or recipe.share else " No controlled split exists at that level."
    return (
        f"{wanted} fits: {overlapping} of its {len(classes.names)} classes overlap "
        f"{' or '.join(recipe.vocabularies)} at level {recipe.level}, which leaves "
        f"{examples(recipe.clean, 8) or 'none'}.{exists} "
        f"Possible: {'; '.join(mends) or 'a random split, without --vocabulary'}."
    )

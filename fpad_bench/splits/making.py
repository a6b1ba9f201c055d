"""Making a split by drawing its novel classes."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.cards import CARDS
from fpad_bench.overlap.class_lists import why_unjudged
from fpad_bench.overlap.relations import LEVELS, Level
from fpad_bench.overlap.vocabularies import VocabularySource, load_vocabularies
from fpad_bench.splits.base_time import emptied_classes, lost_instances, note_training_data
from fpad_bench.splits.classes import Classes, classes_with_data
from fpad_bench.splits.control import control_of
from fpad_bench.splits.describing import described, note_unreviewed
from fpad_bench.splits.draw import follow, is_possible
from fpad_bench.splits.impossible import LEAST_NOVEL, why_impossible
from fpad_bench.splits.split import Kind, Recipe, Split, load_split

_MOST_DRAWS = 100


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

    `save_split` writes the result.

    Args:
        dataset: The data set's name.
        seed: Which draw.
        novel: How many novel classes; by default the data set's usual number.
        vocabularies: Built-in names or class lists that no novel class may overlap.
        level: What counts as overlap, "direct" or "strict" (the default).
        share: The percentage of novel classes that do overlap.
        review: A review file, whose verdicts the split then carries. Without `vocabularies`, the
            draw stays random.
        ties: False lets tied classes be parted.
        development: Draw a split to tune on.
        name: The split's name; by default it is named as the published ones are.
        root: The data root.
    """
    classes, against = classes_with_data(dataset, root), load_vocabularies(vocabularies)
    if not against and (level or share is not None):
        raise UserError("A control level or a share needs a --vocabulary to go by.")
    if level not in (None, *LEVELS) or not 0 <= (share or 0) <= 100:
        raise UserError("The level is direct or strict, and the share a percentage, 0 to 100.")
    size = classes.default_novel if novel is None else novel
    if not LEAST_NOVEL <= size < len(classes.names):
        raise UserError(
            f"{dataset} has {len(classes.names)} classes, and a split needs at least "
            f"{LEAST_NOVEL} novel and 1 base: {size} novel classes will not do."
        )
    control = control_of(classes, against, review, root)
    kind: Kind = "random" if not against else "controlled" if share is None else "share"
    recipe = Recipe(
        "development" if development else kind,
        seed,
        size,
        classes.ties if ties else [],
        share=share,
        avoided=_never_novel(classes, development),
    )
    if against:
        recipe = control.applied(recipe, classes, level or "strict")
        unread = [row.name for row in control.rows(classes) if not row.understood]
        if len(unread) == len(classes.names):
            raise UserError(why_unjudged(unread))
        if unread:
            note(why_unjudged(unread))
    if not is_possible(classes.names, recipe):
        raise UserError(why_impossible(classes, recipe, control))
    recipe = _sparing_base_classes(classes, recipe)
    drawn = follow(classes.names, recipe)
    base = sorted(set(classes.names) - set(drawn))
    name = name or _usual_name(recipe, classes)
    split = Split(dataset=dataset, name=name, base=base, novel=drawn, recipe=recipe)
    split = described(split, control.vocabularies, control.reviews)
    note_unreviewed(split)
    if classes.data:
        note_training_data(classes.data.training.values(), split)
    return split


def _never_novel(classes: Classes, development: bool) -> list[str]:
    if lacking := classes.in_one_subset():
        note(f"Never novel, since the training or the test videos lack them: {examples(lacking)}.")
    if development and classes.dataset in CARDS:
        return sorted({*lacking, *load_split(classes.dataset, "dev1").recipe.avoided})
    return lacking


def _sparing_base_classes(classes: Classes, recipe: Recipe) -> Recipe:
    """The first draw that leaves every base class an instance, or else that empties fewest."""
    if not classes.data:
        return recipe
    emptied = []
    for redraws in range(_MOST_DRAWS):
        base = set(classes.names) - set(follow(classes.names, replace(recipe, redraws=redraws)))
        emptied.append(len(emptied_classes(lost_instances(classes.data.training.values(), base))))
        if not emptied[-1]:
            break
    return replace(recipe, redraws=emptied.index(min(emptied)))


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

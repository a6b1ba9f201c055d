"""Why no split fits a request, and which requests would."""

from msgspec.structs import replace

from fpad_bench.common.errors import examples
from fpad_bench.splits.classes import Classes
from fpad_bench.splits.control import Control
from fpad_bench.splits.draw import is_possible
from fpad_bench.splits.split import Recipe

LEAST_NOVEL = 2
_WAYS = 5
_USUAL_SHARES = (0, 25, 50, 75, 100)


def why_impossible(classes: Classes, recipe: Recipe, control: Control) -> str:
    wanted = f"No split of {classes.dataset} with {recipe.novel} novel classes"
    if recipe.share:
        wanted += f", {recipe.share}% of them overlapping,"
    possible = _sizes(classes, recipe)
    mends = []
    if possible:
        nearest = min(possible, key=lambda size: abs(size - recipe.novel))
        warning = " (too few for 5-way episodes)" if nearest < _WAYS else ""
        mends.append(f"--novel {nearest}{warning}")
    if recipe.ties and is_possible(classes.names, replace(recipe, ties=[])):
        mends.append("--no-ties, which lets tied classes be parted")
    if not recipe.level:
        rules = ["keeps its ties"] if recipe.ties else []
        rules += [f"avoids {examples(recipe.avoided)}"] if recipe.avoided else []
        return f"{wanted} {' and '.join(rules)}. Possible: {'; '.join(mends) or 'no other size'}."
    if recipe.level == "strict":
        direct = _sizes(classes, control.applied(recipe, classes, "direct"))
        if looser := [size for size in direct if size <= recipe.novel and size not in possible]:
            mends.append(f"--level direct --novel {looser[-1]}")
    fitting = [n for n in _USUAL_SHARES if is_possible(classes.names, replace(recipe, share=n))]
    if fitting:
        mends.append(f"--share {' or '.join(map(str, fitting))}, the percentage that overlaps")
    overlapping = sum(row.overlaps(recipe.level) for row in control.rows(classes))
    left = [name for name in recipe.clean if name not in recipe.avoided]
    exists = "" if possible or recipe.share else " No controlled split exists at that level."
    return (
        f"{wanted} fits: {overlapping} of its {len(classes.names)} classes overlap "
        f"{' or '.join(recipe.vocabularies)} at level {recipe.level}, which leaves "
        f"{examples(left, 8) or 'none'}.{exists} "
        f"Possible: {'; '.join(mends) or 'a random split, without --vocabulary'}."
    )


def _sizes(classes: Classes, recipe: Recipe) -> list[int]:
    every = range(LEAST_NOVEL, len(classes.names))
    return [size for size in every if is_possible(classes.names, replace(recipe, novel=size))]

"""Drawing novel classes, with tied classes kept on one side."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, permutations

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import key
from fpad_bench.data.records import Video
from fpad_bench.splits.split import Recipe


def find_ties(videos: Iterable[Video]) -> list[tuple[str, str]]:
    """Pairs (a, b) where over half of the videos that hold a hold b too."""
    alone: Counter[str] = Counter()
    together: Counter[tuple[str, str]] = Counter()
    for video in videos:
        labels = {instance.label for instance in video.instances}
        alone.update(labels)
        together.update(permutations(labels, 2))
    return sorted(pair for pair, count in together.items() if 2 * count > alone[pair[0]])


def tied_groups(classes: Iterable[str], ties: Iterable[tuple[str, str]]) -> list[tuple[str, ...]]:
    group_of = {name: frozenset([name]) for name in classes}
    for first, second in ties:
        merged = group_of[first] | group_of[second]
        group_of.update(dict.fromkeys(merged, merged))
    return sorted(tuple(sorted(group)) for group in set(group_of.values()))


def draw_novel(groups: Sequence[tuple[str, ...]], size: int, *seed: object) -> list[str]:
    """Whole groups in keyed-hash order, skipping any that would put `size` out of reach."""
    ranked = sorted(groups, key=lambda group: key("split", *seed, group))
    reachable = _reachable(ranked)
    if not reachable[0] >> size & 1:
        raise UserError(f"No {size} novel classes can be drawn with tied classes kept together.")
    novel: list[str] = []
    for group, rest in zip(ranked, reachable[1:], strict=True):
        left = size - len(novel) - len(group)
        if left >= 0 and rest >> left & 1:
            novel += group
    return sorted(novel)


def broken_ties(
    ties: Iterable[tuple[str, str]], base: Collection[str], novel: Collection[str]
) -> list[tuple[str, str]]:
    """Tied (base, novel) pairs: training videos of the first are full of the second."""
    both_ways = {pair for tie in ties for pair in (tie, tie[::-1])}
    return sorted((one, other) for one, other in both_ways if one in base and other in novel)


def pools(classes: Iterable[str], recipe: Recipe) -> list[tuple[list[tuple[str, ...]], int]]:
    """The groups that a recipe draws from, and how many classes it takes from each lot."""
    barred = {*recipe.avoided, *recipe.added, *recipe.unused}
    groups = [group for group in tied_groups(classes, recipe.ties) if barred.isdisjoint(group)]
    size = recipe.novel - len(recipe.added)
    if recipe.level is None:
        return [(groups, size)]
    clean = set(recipe.clean)
    overlapping = (size * (recipe.share or 0) + 50) // 100
    return [
        ([group for group in groups if clean.issuperset(group)], size - overlapping),
        ([group for group in groups if clean.isdisjoint(group)], overlapping),
    ]


def is_possible(classes: Iterable[str], recipe: Recipe) -> bool:
    return all(_reachable(groups)[0] >> size & 1 for groups, size in pools(classes, recipe))


def follow(classes: Iterable[str], recipe: Recipe) -> list[str]:
    """The novel classes that a recipe gives."""
    seed = [recipe.kind, recipe.seed, *([recipe.redraws] if recipe.redraws else [])]
    drawn = (draw_novel(groups, size, *seed) for groups, size in pools(classes, recipe))
    return sorted(chain(recipe.added, *drawn))


def _reachable(groups: Sequence[tuple[str, ...]]) -> list[int]:
    """Bit n of item i says that the groups from i on can make up exactly n classes."""
    reachable = [1]
    for group in reversed(groups):
        reachable.append(reachable[-1] | reachable[-1] << len(group))
    return reachable[::-1]

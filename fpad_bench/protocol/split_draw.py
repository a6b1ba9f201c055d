"""Drawing novel classes, with tied classes kept on one side."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import key
from fpad_bench.data.records import Video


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
    # Bit n of reachable[i] says that the groups from i on can make up exactly n classes.
    reachable = [1]
    for group in reversed(ranked):
        reachable.insert(0, reachable[0] | reachable[0] << len(group))
    if not reachable[0] >> size & 1:
        raise UserError(f"No {size} novel classes can be drawn with tied classes kept together.")
    novel: list[str] = []
    for group, rest in zip(ranked, reachable[1:], strict=True):
        left = size - len(novel) - len(group)
        if left >= 0 and rest >> left & 1:
            novel += group
    return sorted(novel)

"""Which base videos to keep from training, for validation."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from typing import TypeVar

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import key

V = TypeVar("V", int, str)


def held_out_videos(labels: Mapping[V, Collection[Hashable]], share: float, seed: int) -> set[V]:
    """About `share` of each class's videos: at least one, but never a class's last."""
    if not 0 < share < 1:
        raise UserError(f"The share of videos to hold out lies between 0 and 1, unlike {share}.")
    total = Counter(label for held in labels.values() for label in set(held))
    taken: Counter[Hashable] = Counter()
    chosen: set[V] = set()
    order = sorted(labels, key=lambda video: key("held out", seed, video))
    # Rare classes go first: their videos count towards the common classes that they hold too.
    for label in sorted(total, key=lambda label: (total[label], str(label))):
        for video in (one for one in order if label in labels[one] and one not in chosen):
            if taken[label] >= max(round(share * total[label]), 1):
                break
            if all(taken[other] + 1 < total[other] for other in labels[video]):
                chosen.add(video)
                taken.update(set(labels[video]))
    return chosen

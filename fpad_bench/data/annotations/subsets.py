"""Picks the videos of a subset."""

import re
from collections.abc import Mapping
from pathlib import Path

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.names import SUBSET_ROLES, subset_role
from fpad_bench.data.records import Video


def subset_in_name(name: str) -> str | None:
    """The one subset that a name speaks of, as train.csv and test_videos.txt do."""
    roles = set(map(subset_role, re.findall(r"[a-z]+", name.lower()))) & set(SUBSET_ROLES)
    return roles.pop() if len(roles) == 1 else None


def annotated_subsets(videos: Mapping[str, Video]) -> list[str]:
    return sorted({video.subset for video in videos.values() if video.subset and video.instances})


def in_subset(path: Path, videos: Mapping[str, Video], subset: str) -> dict[str, Video]:
    role = subset_role(subset)
    names = {video.subset for video in videos.values() if video.subset}
    spellings = {name for name in names if subset_role(name) == role}
    chosen = {name: video for name, video in videos.items() if video.subset in spellings}
    if not any(video.instances for video in chosen.values()):
        fault = f"subset {subset!r} has no instances" if chosen else f"no subset {subset!r}"
        present = annotated_subsets(videos)
        offer = f"Its annotated subsets are: {examples(present, 10)}."
        raise UserError(f"{path}: {fault}. {offer if present else 'It names no subsets.'}")
    return chosen
